"""Is it a person?"""
