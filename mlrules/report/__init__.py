"""From stored results to tables, tests and verdicts."""
