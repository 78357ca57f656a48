"""New rows in a model's terms, a piece at a time. Values, notices and errors are those of reading them at once."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.notices import Notice
from mlrules.base.progress import task_if
from mlrules.data.schema import Schema
from mlrules.data.table import Feature, Table
from mlrules.reading.checks.drift import Draw, unlike_training
from mlrules.reading.columns.kinds import CellError, Cue
from mlrules.reading.columns.specimens import first_of_each_sort
from mlrules.reading.formats.choice import Pieces
from mlrules.reading.new_rows import apply_schema, encode_rows, needed_columns, with_settings
from mlrules.reading.source import Source

FIRST_ROWS = 10_000  # So many tell what a column is that the model does not know.
_MOST_AT_ONCE = 500_000  # More rows are cut into pieces even if they are in memory, so that progress can be shown.


def first_rows(rows: Source | Pieces, names: Sequence[str] | None = None) -> Source:
    """The `FIRST_ROWS` of the named columns, by default of all."""
    parts: list[Source] = []
    n_left = FIRST_ROWS
    for piece in [rows] if isinstance(rows, Source) else rows(""):
        part = piece if names is None else piece.select(names)
        parts.append(part if len(part) <= n_left else part.take(np.arange(n_left)))
        n_left -= len(parts[-1])
        if not n_left:
            break
    return Source.joined(parts)


def _cut(source: Source) -> Pieces:
    def pieces(description: str) -> Iterator[Source]:
        step = _MOST_AT_ONCE // 10 + 1
        with task_if(bool(description), description) as update:
            for start in range(0, len(source), step):
                yield source.take(np.arange(start, min(start + step, len(source))))
                update(start + step, len(source) + step)

    return pieces


class EncodedRows:
    """Iterating gives each piece as it is written, and as the `features`. See `apply_schema` for the arguments.

    Any cell may settle how its column is read, so a table in pieces is gone through once beforehand. All that is to
    be said about it is then in `notices`, and any fault in it has been refused.
    """

    def __init__(
        self,
        schema: Schema,
        rows: Source | Pieces,
        features: Sequence[Feature],
        used: Collection[int],
        settings: Mapping[str, str],
    ) -> None:
        self._schema, self._features, self._used, self._settings = schema, features, used, settings
        if isinstance(rows, Source) and rows.declared is None and len(rows) > _MOST_AT_ONCE:
            rows = _cut(rows)
        self._rows = rows
        self.notices: list[Notice]
        if isinstance(rows, Source):
            self._table = apply_schema(schema, rows, features, used, settings)
            self._n_rows, self.names, self.repeated = len(rows), rows.names, rows.repeated
            self.notices, self.has_skipped_rows = rows.notices, rows.has_skipped_rows
        else:
            self._survey(rows)

    def __len__(self) -> int:
        return self._n_rows

    def __iter__(self) -> Iterator[tuple[Source, Table]]:
        if isinstance(self._rows, Source):
            yield self._rows, self._table
            return
        n_rows = 0
        for piece in self._rows(""):
            n_rows += len(piece)
            if n_rows > len(self):
                break
            yield piece, self._encoded(piece)
        if n_rows != len(self):
            raise InputError("the file has changed since it was first read; try again once it is complete")

    def _encode(self, source: Source, notices: list[Notice]) -> tuple[Table, Table]:
        source = replace(source, notices=notices)
        return encode_rows(self._schema, source, self._features, self._used, self._settings)

    def _encoded(self, piece: Source) -> Table:
        try:
            return self._encode(piece, [])[1]
        except CellError:  # What is in doubt here is settled by cells elsewhere.
            return self._beside_specimens(piece)[1]

    def _beside_specimens(self, source: Source) -> tuple[Table, Table]:
        together = Source.joined([self._specimens, source.select(self._specimens.names)])
        rows = np.arange(len(self._specimens), len(together))
        given, encoded = self._encode(together, [])
        return given.take(rows), encoded.take(rows)

    def _survey(self, pieces: Pieces) -> None:
        """Count the rows, and keep those that settle how the columns are read and those that show drift."""
        specimens: list[Source] = []
        drawn: list[Source] = []
        seen: set[tuple[str, Hashable]] = set()
        draw, self._n_rows = Draw(), 0
        for piece in pieces("Checking the rows"):
            if not specimens:
                self.names, self.repeated = piece.names, piece.repeated
                try:
                    needed = needed_columns(self._schema, self._features, self._used, piece.names)
                    typing, _ = with_settings(needed, self._settings)
                except InputError:  # Refused below, since a fault in the file's form comes first.
                    typing = {}
                    needed = {name: [] for name in piece.names}
            self._n_rows += len(piece)
            self.notices, self.has_skipped_rows = list(piece.notices), piece.has_skipped_rows
            part = piece.select(list(needed) or piece.names[:1])
            rows = set() if specimens else {0}
            for name, columns in typing.items():
                for sort, row in first_of_each_sort(Cue(part, name), columns[0]).items():
                    if (name, sort) not in seen:
                        seen.add((name, sort))
                        rows.add(row)
            if rows:
                specimens.append(part.take(np.array(sorted(rows))))
            staying, entering = draw.offer(len(part))
            if len(entering):
                drawn = [Source.joined([*(source.take(staying) for source in drawn), part.take(entering)])]
        self._specimens = Source.joined(specimens)
        self._encode(self._specimens, self.notices)
        self.notices += unlike_training(self._schema, *self._beside_specimens(drawn[0]), self._used)
