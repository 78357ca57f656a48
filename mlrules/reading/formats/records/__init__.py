"""JSON and Parquet, whose values have types."""
