"""Who may see it?"""
