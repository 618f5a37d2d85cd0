"""Reading clicks from tables and logs, and withholding what is private in them."""
