"""RIPPER and, built on it, binary relevance, stacking and multi-label separate-and-conquer."""
