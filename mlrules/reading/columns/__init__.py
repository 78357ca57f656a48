"""The kinds of column, and giving each column its own."""
