"""The catalog of published data sets, and those that are built in."""
