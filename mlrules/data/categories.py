"""A nominal feature's categories, like a text's words, come from the training rows alone."""

from collections.abc import Collection

import msgspec
import numpy as np

from mlrules.data.table import Feature, Table


def narrowed_features(table: Table, rows: np.ndarray | slice, inferred: Collection[str]) -> dict[int, Feature]:
    """The features with categories that none of `rows` has, without those categories, by their position.

    A pair that the file declares, such as ARFF's {0,1}, stays whole: it is the column's type and tells nothing of
    other rows. `inferred` names the features whose categories were collected from the cells instead.
    """
    narrowed = {}
    for index, feature in enumerate(table.features):
        if len(feature.values) <= 2 and feature.name not in inferred:
            continue
        codes = np.unique(table.column(index)[rows])
        seen = tuple(feature.values[int(code)] for code in codes if not np.isnan(code))
        if seen != feature.values:
            narrowed[index] = msgspec.structs.replace(feature, values=seen)
    return narrowed
