"""No command loses a file."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import mlrules
from tests.support import FIXTURES, ROOT, write

RUN = FIXTURES / "release-0.1.0" / "run"
TABLES = ["csv", "tsv", "xlsx", "arff"]
FIT = ["fit", "train.csv", "--labels", "a,b", "--learner", "baseline"]
PREDICT = ["predict", "m.json", "new.csv"]
COMMANDS = {"fit": FIT, "predict": PREDICT, "report": ["report", "study", "--format", "text"], "init": ["init"]}
every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


@pytest.fixture(autouse=True)
def files(cli):
    """Training data whose feature is 0/1 like its labels, a model, new rows, and a study with one figure."""
    write("train.csv", "id,x,a,b\n" + "".join(f"r{i},{i % 2},{int(i % 3 > 0)},{int(i < 4)}\n" for i in range(12)))
    write("new.csv", "id,x\nŁ-0601,1\n=2,0\nr3,1\n")
    cli(*FIT, "--output", "m.json")
    Path("study").mkdir()
    scores = [f"Łódź{d},l{n},0,0,micro_f1,0.{n + 1}{d}\n" for d in range(3) for n in range(3)]
    write("study/scores.csv", "dataset,learner,repeat,fold,metric,value\n" + "".join(scores))


def assert_kept(cli, path, *command, because="--force"):
    before = Path(path).read_bytes()
    assert because in cli(*command, "--output", path, status=2).stderr
    assert Path(path).read_bytes() == before


@every_command
def test_another_file_is_replaced_only_if_empty_or_by_force(cli, command):
    assert_kept(cli, write("out.csv", 'On "mlrules-model" files\n'), *command)
    cli(*command, "--output", "out.csv", "--force")
    written = Path("out.csv").read_bytes()
    cli(*command, "--output", "out.csv")
    cli(*command, "--output", write("out.csv", ""))
    assert Path("out.csv").read_bytes() == written


@every_command
def test_links_are_written_through_and_modes_are_kept(cli, command):
    Path("link.csv").symlink_to("kept/real.csv")
    cli(*command, "--output", "link.csv")
    real = write("kept/real.csv", "")
    real.chmod(0o640)
    cli(*command, "--output", "link.csv")
    assert Path("link.csv").is_symlink()
    assert real.stat().st_size > 0
    assert real.stat().st_mode & 0o777 == 0o640
    real.chmod(0o444)
    assert_kept(cli, "link.csv", *command, "--force", because="read-only")


def test_the_library_keeps_a_read_only_file_too():
    Path("m.json").chmod(0o444)
    with pytest.raises(mlrules.InputError, match="read-only"):
        mlrules.save_model(mlrules.load_model("m.json"), "m.json")


def test_impossible_places_are_refused_before_the_work(cli):
    Path("loop").symlink_to("loop")
    write("train.csv", "")
    for place, message in [("loop", "cannot write"), ("study", "is a folder"), ("new.csv/m", "cannot write")]:
        assert message in cli(*FIT, "--output", place, "--force", status=2).stderr
    assert_kept(cli, "new.csv", *FIT)
    write("new.csv", "")
    assert_kept(cli, "study/scores.csv", *PREDICT)
    assert_kept(cli, "m.json", "report", "nowhere")


def test_an_input_is_never_replaced(cli):
    Path("link.csv").symlink_to("new.csv")
    shutil.copytree(RUN, "runs/one")
    Path("data/mine").mkdir(parents=True)
    for path, command in [
        ("train.csv", FIT),
        ("train.csv", ["fit", "train.csv#sheet"]),
        (write("train.xml", "<labels/>"), FIT),
        (write("data/mine/mine.arff", "@relation mine"), ["fit", "mine", "--data-dir", "data"]),
        ("train.csv", ["init", "train.csv"]),
        ("link.csv", PREDICT),
        ("study/scores.csv", ["report", "study"]),
        (next(Path("runs/one/units").iterdir()), ["report", "runs"]),
    ]:
        assert_kept(cli, path, *command, "--force", because="is an input")


@pytest.mark.parametrize("suffix", TABLES)
def test_earlier_predictions_are_replaced(cli, suffix):
    output = f"predictions.{suffix}"
    for options in ([], ["--scores"], ["--explain"], ["--scores", "--explain"], []):
        cli(*PREDICT, *options, "--output", output)
    for rows in ("x\n1\n", "row,x\n0,1\n1,0\n", "order_id,x\n7,1\n8,0\n9,1\n", "id,x\n,1\n,0\n,1\n", "x\n0\n"):
        write("new.csv", rows)
        cli(*PREDICT, "--output", output)


def test_corrected_and_copied_predictions_are_kept(cli):
    cli(*PREDICT, "--output", "p.csv")
    assert_kept(cli, shutil.copy("p.csv", "copy.csv"), *PREDICT)
    Path("p.csv").write_bytes(Path("p.csv").read_bytes().replace(b"r3,1", b"r3,0"))
    assert_kept(cli, "p.csv", *PREDICT)


def test_only_a_model_replaces_a_model(cli):
    cli(*FIT, "--output", shutil.copy("m.json", "other.json"))
    assert_kept(cli, "other.json", "show", "m.json", "--format", "text")


@pytest.mark.parametrize("command", [FIT, PREDICT])
def test_what_a_killed_command_left_is_removed(cli, command):
    left, mine = write(".out.csv.4321.partial", "half"), write(".out.csv.mine.partial", "notes")
    cli(*command, "--output", "out.csv")
    assert (left.exists(), mine.exists()) == (False, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the size of files")
@pytest.mark.parametrize(
    ("command", "unbuffered"), [(PREDICT, "1"), (["show", "m.json"], ""), ([*PREDICT, "--output", "p.xlsx"], "")]
)
def test_a_full_disk_gives_one_error(command, unbuffered):
    cap = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))"
    with Path("out").open("w") as output:
        result = subprocess.run(
            [sys.executable, "-B", "-c", f"{cap}; import mlrules.cli; mlrules.cli.main()", *command],
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert result.returncode == 1
    assert "no room left" in result.stderr and "Traceback" not in result.stderr


def test_predict_keeps_data_in_every_format(cli):
    assert_kept(cli, "train.csv", *PREDICT)
    train = pd.read_csv("train.csv")
    train.to_csv("train.tsv", sep="\t", index=False)
    train.to_excel("train.xlsx", sheet_name="predictions", index=False)
    train[["id", "a", "b"]].to_excel("truth.xlsx", index=False)
    write("truth.arff", "@relation truth\n\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n0,1\n")
    cli(*PREDICT, "--output", "corrected.xlsx")
    book = openpyxl.load_workbook("corrected.xlsx")
    book.properties.lastModifiedBy = "An analyst"
    book.save("corrected.xlsx")
    for path in ("train.tsv", "train.xlsx", "truth.xlsx", "truth.arff", "corrected.xlsx", write("text.xlsx", "a")):
        assert_kept(cli, path, *PREDICT)


def test_report_keeps_documents_models_and_configs(cli):
    pasted = cli("report", "study", "--format", "markdown").stdout
    for name, text in {
        "paper.tex": "\\documentclass{article}\n\\begin{document}\n\n\\section*{Results}\n\nOf mlrules.\n",
        "notes.md": f"# Notes\n\nSee below.\n\n{pasted}",
        "notes.txt": "Notes\n=====\n\n10-fold cross-validation is what we need.\n",
        "page.html": '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>On mlrules</title>',
        "other.json": '{"runs": [{"name": "morning", "km": 5}]}',
        "c.yaml": "# A study\n\ndatasets: planted\n",
    }.items():
        assert_kept(cli, write(name, text), "report", "study", "--format", "markdown")
    assert_kept(cli, "m.json", "report", "study")
    assert not Path("paper-figures").exists()


def test_figures_replace_only_our_figures(cli):
    command = ["report", "study", "--output", "r.md", "--figures", "figures"]
    cli(*command)
    pdf, png = sorted(Path("figures").iterdir())
    cli(*command)
    for mine, other in ((pdf, png), (png, pdf)):
        figure = Figure((1, 1))
        figure.text(0, 0, "mine")
        figure.savefig(mine)
        before = mine.read_bytes()
        write(other, "")
        assert_kept(cli, write("r.md", ""), "report", "study", "--figures", "figures", because=mine.name)
        assert (mine.read_bytes(), other.read_bytes()) == (before, b"")
    cli(*command, "--force")
    assert png.read_bytes() != before


def test_init_keeps_an_edited_config(cli):
    cli("init")
    assert_kept(cli, write("study.yaml", Path("study.yaml").read_text().replace("seed: 1", "seed: 2")), "init")


def test_a_pipe_gets_utf8_in_any_locale(cli):
    write("labels.csv", "x,Łódź\n1,0\n2,1\n3,1\n")
    cli("fit", "labels.csv", "--labels", "Łódź", "--learner", "baseline", "--output", "labels.json")
    commands = [PREDICT, ["show", "labels.json", "--format", "markdown"]]
    commands += [["report", "study", "--format", style] for style in ("text", "markdown", "latex", "html", "json")]
    # One process serves them all, since starting it is most of the time.
    code = (
        "import json, sys, mlrules.cli\n"
        "for command in json.loads(sys.argv[1]):\n"
        "    sys.stdout.reconfigure(encoding='cp1252')\n"
        "    mlrules.cli.main(command, standalone_mode=False)\n"
        "    print(end='\\0', flush=True)"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, "-c", code, json.dumps(commands)], env=environment, capture_output=True, check=True
    )
    predictions, *documents = result.stdout.decode("utf-8").split("\0")[:-1]
    assert "Ł-0601" in predictions
    assert ["Łódź" in document for document in documents] == [True] * 6
