"""Getting a run's tasks done."""
