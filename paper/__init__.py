"""The reproduction of both papers: `python -m paper` runs the configs and writes results/."""
