"""The models that are lists of rules, in which the first that fits decides."""
