"""Rows in memory, and the schema that says how they were read."""
