"""Data sets: reading, label selection, the catalog and folds."""
