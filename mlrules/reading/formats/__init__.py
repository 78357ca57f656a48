"""One module for each format. `choice` tells which one a file has."""
