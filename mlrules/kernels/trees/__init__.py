"""The loops of the trees."""
