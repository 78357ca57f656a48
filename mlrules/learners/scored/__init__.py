"""Scored rules: rules that add up points."""
