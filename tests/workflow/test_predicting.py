"""`predict` works through a large file in pieces."""

import pytest
from click.testing import CliRunner

from mlrules.cli import main
from mlrules.workflow import predicting


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "arff"])
def test_pieces_give_the_output_of_one(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"r{row},{row % 7},{row % 2}\n" for row in range(24))
    (tmp_path / "d.csv").write_text(f"id,x,y\n{rows}\né,1,1\n", encoding="utf-8")

    def run(command):
        result = CliRunner().invoke(main, command.split())
        assert result.exit_code == 0, result.output
        return result.stdout

    run("fit d.csv --labels y --learner baseline --output m.json")
    predict = "predict m.json d.csv --scores --explain"
    whole = run(predict)
    run(f"{predict} --output whole.{suffix}")
    monkeypatch.setattr(predicting, "_MOST_ROWS", 7)
    run(f"{predict} --output pieces.{suffix}")
    assert run(predict) == whole
    assert len(whole.splitlines()) == 26
    assert (tmp_path / f"pieces.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
