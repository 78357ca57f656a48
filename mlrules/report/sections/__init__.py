"""A report's parts, as blocks that any format can show."""
