"""The reproduction of both papers.

`python -m scripts.paper` runs the configs and writes results/.
"""
