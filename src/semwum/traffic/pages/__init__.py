"""Is it a page, which page is it, and was it chosen?"""
