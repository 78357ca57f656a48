"""A study's folds as files, for competitors that run elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
from scipy import sparse

from mlrules.base.errors import InputError
from mlrules.base.outputs import check_output, write_output
from mlrules.base.tables import arff_text, csv_text
from mlrules.base.text import file_name
from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, Table, side_by_side
from mlrules.experiment.config.external import LABELS_ENDING, SCORES_ENDING
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.folds import Fold
from mlrules.experiment.plan import split_datasets
from mlrules.learners.training import Training

_INDEX_COLUMNS = ("dataset", "repeat", "fold", "n_labels", "xml", "train", "test", "predicted", "scores")
_XML_OPENING = '<?xml version="1.0" encoding="utf-8"?>\n'
_README = """# Folds written by mlrules folds

`folds.csv` has a line for each fold, with the paths of its files. All files are UTF-8.
For a script, `mlrules folds --format csv` writes files that pandas reads.

1. Train on the file in the column `train`, and predict the file in `test`. In both, the first `n_labels` columns are
   the labels. MEKA finds that number in an ARFF file's relation; Mulan needs the file in `xml`.
2. In a folder of your own, write the predictions to the path in the column `predicted`: a CSV file with the labels'
   names in its first line, then a line of 0s and 1s for each test row, **in the test file's order**.
3. If the method gives scores, write them in the same form to the path in `scores`. Higher means more likely.
4. Add `{name: theirs, predictions: YOUR_FOLDER}` to the config's learners, and run it.

Keep the names: their last part identifies the data and the fold.
The test files hold the true labels because MEKA and Mulan expect them. Tune on the training files alone.
"""


class _File(NamedTuple):
    """A file to be written. Its text is made when needed, as all folds at once may not fit in memory."""

    name: str
    make: Callable[[], str]


def write_folds(
    config_path: Path, folder: Path, format: str = "arff", data_dir: Path | None = None, force: bool = False
) -> int:
    """Write the folds of a config into `folder`, and return their number. Nothing is written unless all may be."""
    config = read_config(config_path)
    if config.evaluation.splitter == "none":
        raise InputError(f"{config_path}: the splitter none makes no folds; choose another")
    if config.evaluation.has_levels:
        raise InputError(
            f"{config_path}: only whole training parts are written; leave out train_share and missing_labels"
        )
    files = [_File("README.md", lambda: _README)]
    index: list[Sequence[object]] = [_INDEX_COLUMNS]
    for _, data, folds in split_datasets(config, data_dir):
        xml = _File(f"{file_name(data.name)}/labels.xml", partial(_label_xml, data.label_names))
        files.append(xml)
        for fold in folds:
            stem = fold.file_stem(data)
            train = _File(f"{stem}.train.{format}", partial(_part_text, data, fold, format, is_test=False))
            test = _File(f"{stem}.test.{format}", partial(_part_text, data, fold, format, is_test=True))
            files += [train, test]
            paths = [xml.name, train.name, test.name, stem + LABELS_ENDING, stem + SCORES_ENDING]
            index.append([data.name, fold.repeat, fold.number, len(data.label_names), *paths])
    # Last, so that it never lists a file that is not there yet.
    files.append(_File("folds.csv", partial(csv_text, index)))
    inputs = [config_path, *(path for spec in config.datasets for path in spec.paths)]
    for file in files:
        check_output(folder / file.name, inputs, force)
    for file in files:
        write_output(folder / file.name, file.make())
    return len(index) - 1


def _part_text(data: Dataset, fold: Fold, format: str, is_test: bool) -> str:
    """The training or test rows, labels first. Words and categories are those of the training rows, as in a run."""
    training = Training(data.take(fold.split.training))
    table, Y = training.table, training.Y
    if is_test:
        test = data.take(fold.split.test)
        table, Y = data.schema.encode(test.table, table.features), test.Y
    labels = tuple(Feature(name, "nominal", ("0", "1")) for name in data.label_names)
    table = side_by_side(Table(Y.astype(float), labels), table)
    if format == "csv":
        return csv_text([table.names, *_dense_rows(table)])
    attributes = [(feature.name, feature.values or "NUMERIC") for feature in table.features]
    rows = _sparse_rows(table) if table.is_sparse else _dense_rows(table)
    return arff_text(f"{file_name(data.name)}: -C {len(labels)}", attributes, rows)


def _sparse_rows(table: Table) -> Iterator[dict[int, Any]]:
    X = sparse.csr_array(table.X).sorted_indices()
    for start, end in pairwise(X.indptr):
        stored = zip(X.indices[start:end].tolist(), X.data[start:end].tolist(), strict=True)
        yield {index: _cell(table.features[index], value) for index, value in stored}


def _dense_rows(table: Table) -> Iterator[tuple[Any, ...]]:
    columns = []
    for index, feature in enumerate(table.features):
        values, codes = np.unique(table.column(index), return_inverse=True)
        cells = [_cell(feature, value) for value in values.tolist()]
        columns.append(np.array(cells, dtype=object)[codes])
    return zip(*columns, strict=True)


def _cell(feature: Feature, value: float) -> str | float | None:
    """A category by its name. A date stays a number, which every learner can take."""
    if np.isnan(value):
        return None
    if feature.values:
        return feature.values[int(value)]
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _label_xml(names: Sequence[str]) -> str:
    labels = "".join(f"  <label name={quoteattr(name)}></label>\n" for name in names)
    return f'{_XML_OPENING}<labels xmlns="http://mulan.sourceforge.net/labels">\n{labels}</labels>\n'
