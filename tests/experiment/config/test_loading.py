import pytest

from mlrules import InputError
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.config.strict_yaml import parse_yaml
from tests.support import ROOT, write

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(30))


def test_scalars_mean_what_they_look_like():
    assert parse_yaml("[1e-3, 1.0e3, 010, no, 1:30, 2024-01-02, None, TRUE, -.5]") == [
        *(0.001, 1000.0, 10, "no", "1:30", "2024-01-02", None, True, -0.5)
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("lerners: [a]", "unknown key 'lerners'; did you mean 'learners'?"),
        ("seed: 1\nseed: 2", "line 2: duplicate key 'seed'"),
        ("seed: one", "seed cannot be 'one'"),
        ("metrics: [micro_f2]", "metrics[0]: unknown metric 'micro_f2'; did you mean 'micro_f1'?"),
        ("evaluation: {folds: 1}", "evaluation: folds cannot be 1"),
        ("evaluation: {splitter: Mulan}", "did you mean 'mulan'?"),
        ("evaluation: {folds: 2000}", "cannot cut 1000 rows into 2000 folds"),
        ("evaluation: {splitter: given}", "planted has no given split"),
        ("learners: [br_pos, br_pos]", "two entries are called 'br_pos'"),
        ("learners: [baseline, {learner: br_pos, params: {prunning: true}}]", "learners[1]: unknown parameter"),
        ("learners: []", "learners is missing or empty"),
        ("datasets: [planted, emotion]", "datasets[1]: unknown data set 'emotion'; did you mean 'emotions'?"),
        ("datasets: [planted, {path: absent.arff}]", "absent.arff: no such file"),
        ("datasets: [{path: a.arff, labels: {last: 1, first: 1}}]", "labels needs exactly one of"),
        ("name: [unclosed", "not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("name: &self [*self]", "too many levels of nesting"),
        ("name: " + "[" * 5000, "too many levels of nesting"),
        (BOMB, "too many values"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_configs_get_one_message_before_anything_is_written(cli, tmp_path, change, message):
    rest = [line for line in ("datasets: [planted]", "learners: [br_pos]") if not change.startswith(line[:9])]
    result = cli("run", write("c.yaml", "\n".join([change, *rest])), status=2)
    assert result.stderr.startswith("Error: c.yaml: ")
    assert message in result.stderr
    assert not (tmp_path / "results").exists()


def test_paths_are_relative_to_the_config(tmp_path):
    text = "datasets: [{path: d/a.arff, labels: {xml: l.xml}}]\nlearners: br_pos"
    (spec,) = read_config(write(tmp_path / "c.yaml", text)).datasets
    assert (spec.name, spec.paths, spec.options.labels) == ("a", (tmp_path / "d/a.arff",), {"xml": tmp_path / "l.xml"})
    with pytest.raises(InputError, match="no such file"):
        read_config(tmp_path / "other.yaml")


@pytest.mark.parametrize("path", sorted((ROOT / "configs").rglob("*.yaml")), ids=lambda path: path.name)
def test_the_shipped_configs_are_valid(path, tmp_path):
    if "mlrl." in path.read_text("utf-8"):  # BOOMER need not be installed.
        path = write(
            tmp_path / path.name, path.read_text("utf-8").replace("mlrl.boosting.Boomer", "sklearn.dummy.Dummy")
        )
    assert read_config(path).name == path.stem


def test_a_guessed_encoding_is_told_with_a_remedy_that_a_config_has(tmp_path, caplog):
    path = tmp_path / "c.yaml"
    text = "name: Étude des données à Köln\ndatasets: planted\nlearners: br_pos"
    path.write_bytes(text.encode("cp1252"))
    assert read_config(path).name == "Étude des données à Köln"
    assert "c.yaml: the file was read as" in caplog.text and "save it as UTF-8" in caplog.text
    path.write_bytes(text.encode("utf-16-le"))
    with pytest.raises(InputError, match=r"save it as UTF-8$"):
        read_config(path)
