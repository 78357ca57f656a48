"""The compiled loops. Nothing outside this package imports Numba."""
