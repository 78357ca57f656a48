import pytest

import mlrules


def test_a_model_replaces_a_model_but_other_files_only_by_force(tmp_path):
    model = mlrules.make_learner("baseline").fit(mlrules.load("planted"))
    path = tmp_path / "tickets.csv"
    path.write_text("subject,tags\n")
    with pytest.raises(mlrules.InputError, match="force=True"):
        mlrules.save_model(model, path)
    assert path.read_text() == "subject,tags\n"
    mlrules.save_model(model, path, force=True)
    mlrules.save_model(model, path)
    assert mlrules.load_model(path).model_.labels == model.model_.labels
