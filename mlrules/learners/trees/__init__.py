"""Predictive clustering: trees, forests and rules, and the label hierarchies that guide them."""
