"""Finding the labels in a table, however it lays them out."""
