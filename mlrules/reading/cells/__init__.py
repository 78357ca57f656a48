"""Cells as they are written, and the numbers, dates and items that they spell."""
