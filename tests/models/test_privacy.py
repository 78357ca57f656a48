"""What a model does not test is in none of the files that are passed on."""

import hashlib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import mlrules
from tests.support import SAVED_LEARNERS, seeds, write_config

COLUMNS = {"mail": "nominal", "note": "words", "friends": "list", "plan": "nominal", "subject": "words"}
SALARIES = (912_345.678, 987_654.321)


def planted(seed):
    """A table whose labels follow from `plan` and `subject`, with markers in its other columns and values."""
    rng = np.random.default_rng(seed)
    n_rows = 120
    markers = [f"zq{number:03}x" for number in range(40)]
    is_gold, is_refund = rng.random((2, n_rows)) < 0.4

    def drawn():
        return rng.choice(markers, n_rows)

    frame = pd.DataFrame(
        {
            "user_id": [f"{marker}{row}" for row, marker in enumerate(drawn())],
            "mail": [f"{marker}@example.org" for marker in drawn()],
            "note": [f"call {marker} back" for marker in drawn()],
            "friends": [f"{one}; {other}" for one, other in zip(drawn(), drawn(), strict=True)],
            "salary": rng.choice(SALARIES, n_rows),
            "plan": np.where(is_gold, "gold", drawn()),
            "subject": [
                f"{'refund' * int(wants)} for {marker}" for wants, marker in zip(is_refund, drawn(), strict=True)
            ],
        }
    )
    return frame.assign(vip=is_gold, refund=is_refund), markers


def assert_private(outputs, shown, markers):
    """`shown` is the model in words, which names all that it tests."""
    secrets = [secret for secret in [*markers, *map(str, SALARIES)] if secret not in shown]
    assert len(secrets) > 10
    checksums = [f"{zlib.crc32(secret.encode())}" for secret in secrets]
    checksums += [hashlib.sha256(secret.encode()).hexdigest()[:8] for secret in secrets]
    for output in outputs:
        assert [secret for secret in secrets + checksums if secret in output] == []


@pytest.mark.parametrize("name", SAVED_LEARNERS)
@settings(max_examples=2)
@given(seeds)
def test_markers_are_in_no_output(name, tmp_path, seed):
    frame, markers = planted(seed)
    small = {"n_trees": 2, "ranking_trees": 2, "min_leaf": 20} if name.startswith("forest") else {}
    data = mlrules.load(frame, {"last": 2}, columns=COLUMNS)
    model = mlrules.fit(data, mlrules.make_learner(name, **small), holdout=0)
    mlrules.save_model(model, tmp_path / "m.json")
    outputs = [(tmp_path / "m.json").read_text("utf-8"), mlrules.to_html(model)]
    for export in (mlrules.to_rules, lambda fitted: mlrules.to_sql(fitted, "duckdb", "t")):
        with suppress(mlrules.InputError):  # Not every kind of model has these forms.
            outputs.append(export(model))
    assert_private(outputs, str(model.model_), markers)


def test_markers_are_in_no_file_of_a_run(cli):
    frame, markers = planted(0)
    frame.to_csv("d.csv", index=False)
    entry = f"{{path: d.csv, labels: {{last: 2}}, columns: {COLUMNS}}}"
    cli("run", write_config("[br_pos, scored_rules]", f"[{entry}]", folds=2))
    outputs = [Path("results/c/run.json").read_text("utf-8"), cli("report", "results", "--format", "html").stdout]
    for unit in Path("results/c/units").iterdir():
        with zipfile.ZipFile(unit) as archive:
            outputs += [archive.read(name).decode() for name in ("unit.json", "model.json")]
    assert_private(outputs, "", markers)
