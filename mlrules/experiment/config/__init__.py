"""A study's YAML file."""
