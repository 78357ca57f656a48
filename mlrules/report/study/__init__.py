"""Stored runs, and what is merged into them."""
