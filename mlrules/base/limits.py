"""The largest input that is accepted. docs/input.md lists the same figures."""

from mlrules.base.errors import InputError

FILE_BYTES = 2**30  # After decompression.
LINE_CHARACTERS = 2**25
COLUMNS = 1_000_000
SHEET_CELLS = 100_000_000  # Of CSV, xlsx, JSON and Parquet.
LABELS = 20_000
LABEL_CELLS = 2_000_000_000
XML_BYTES = 2**24
NESTING = 100  # Of JSON, XML, YAML and label hierarchies.
GRID_LEARNERS = 1000
CONFIG_BYTES = 2**20
CONFIG_VALUES = 100_000  # After YAML's aliases are expanded.


def check(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"too many {what}: the limit is {limit:,}, and this has at least {int(amount):,}")


def check_table(n_rows: int, n_columns: int) -> None:
    check(n_columns, COLUMNS, "columns")
    check(n_rows * n_columns, SHEET_CELLS, "cells")


def check_labels(n_rows: int, n_labels: int) -> None:
    check(n_labels, LABELS, "labels")
    check(n_rows * n_labels, LABEL_CELLS, "label cells (rows × labels)")
