"""The standard methods to compare with."""
