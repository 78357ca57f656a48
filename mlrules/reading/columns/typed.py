"""From a source's columns to typed ones: first the kind of each is settled, and then its cells are parsed."""

from collections.abc import Mapping, Sequence

from mlrules.base.notices import warning
from mlrules.data.schema import Column
from mlrules.data.table import Table
from mlrules.reading.columns.kinds import KINDS, CellError, Cue, is_date_name, settle_styles
from mlrules.reading.source import Source

# For each input column, the columns that it gives.
Typing = dict[str, list[Column]]


def settle_columns(source: Source, names: Sequence[str], wishes: Mapping[str, Column]) -> Typing:
    """`wishes` are the kinds that the user or the format has set. The others are told from the cells."""
    typing: Typing = {name: [] for name in names}
    accepted = []
    for name in names:
        declared = None if name in wishes else source.declared_feature(name)
        if declared:
            may_be_date = declared.kind == "numeric" and is_date_name(name)
            as_date = KINDS["date"].accept(Cue(source, name)) if may_be_date else []
            typing[name] = as_date or [Column.of(declared, source.units.get(name, ""))]
            continue
        cue = Cue(source, name, wishes.get(name))
        if cue.wish:
            columns = KINDS[cue.wish.kind].accept(cue)
        else:
            columns = next(filter(None, (kind.accept(cue) for kind in KINDS.values())))
        accepted += [(cue, column) for column in columns]
    for (cue, _), column in zip(accepted, settle_styles(accepted), strict=True):
        typing[cue.name].append(column)
    return typing


def parse_columns(source: Source, typing: Typing, wishes: Mapping[str, Column]) -> Table:
    """The table of these columns. Those that the source declares just so are taken as they are."""
    parsed = []
    for name, columns in typing.items():
        declared = source.declared_feature(name)
        has_same_unit = source.units.get(name, "") == columns[0].unit
        if declared and declared.kind != "text" and declared == columns[0].feature and has_same_unit:
            continue
        cue = Cue(source, name, wishes.get(name))
        parsed += [(column.feature, KINDS[column.kind].parse(cue, column, columns)) for column in columns]
    return source.assemble([column.name for columns in typing.values() for column in columns], parsed)


def type_leniently(source: Source, names: Sequence[str], wishes: Mapping[str, Column]) -> tuple[list[Column], Table]:
    """For a first look at a table: a column with a cell that would be refused is shown as categories."""
    typing = settle_columns(source, names, wishes)
    for name in [name for name in names if name in source.written]:
        try:
            parse_columns(source, {name: typing[name]}, wishes)
        except CellError as error:
            source.notices.append(warning(str(error)))
            typing[name] = KINDS["text"].accept(Cue(source, name)) or KINDS["nominal"].accept(Cue(source, name))
    return all_columns(typing), parse_columns(source, typing, wishes)


def all_columns(typing: Typing) -> list[Column]:
    return [column for columns in typing.values() for column in columns]
