"""Taking out of a model all that it does not test, so that its file can be handed on."""

from collections.abc import Collection
from typing import TypeVar

from msgspec.structs import replace

from mlrules.data.matching import is_anonymous, spelled_alike
from mlrules.data.schema import Schema
from mlrules.data.table import Feature
from mlrules.models.condition import Moves
from mlrules.models.model import Model

AnyKind = TypeVar("AnyKind", bound=Model)


def only_tested(model: AnyKind, schema: Schema, whole: Collection[int] = ()) -> tuple[AnyKind, Schema]:
    """The model without its other words and categories, and the schema that leads rows to that.

    The categories that go become one "other", which every unknown category then is too.
    The features in `whole` keep all theirs.
    """
    used, tested = model.used_features(), model.tested_categories()
    features: list[Feature] = []
    positions, categories = {}, {}
    for index, feature in enumerate(model.features):
        if feature.word and index not in used:
            continue
        if not feature.word and index not in whole and not is_anonymous(feature.values):
            # Without its twin, a category such as "ab" would be taken for a loose spelling of "AB".
            kept = spelled_alike(tested.get(index, ()), feature.values)
            if len(kept) < len(feature.values):
                categories[index] = {old: new for new, old in enumerate(kept)}
                feature = replace(feature, values=tuple(feature.values[old] for old in kept), has_others=True)
        positions[index] = len(features)
        features.append(feature)
    if len(features) == len(model.features) and not categories:
        return model, schema
    model = replace(model.renumbered(Moves(positions, categories)), features=tuple(features))
    return model, schema.with_categories(features[positions[index]] for index in categories)
