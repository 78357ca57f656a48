"""Putting a model to work on a user's table."""
