"""Agreement with the papers, on their data."""

import mlrules
from tests.support import SMALL, published, read_scores, require, write


def micro_f1_gaps(tmp_path, learners):
    require(*SMALL)
    text = f"datasets: {SMALL}\nlearners: {learners}\nevaluation: {{splitter: mulan, zero_division: mulan}}"
    folder = mlrules.run(write(tmp_path / "c.yaml", text), output=tmp_path, jobs=1).folder
    ours, theirs = (
        scores.query("metric == 'micro_f1'").groupby(["learner", "dataset"]).value.mean()
        for scores in (read_scores(folder), published("rules_performance"))
    )
    assert len(ours) == 7 * len(learners)
    return 100 * (ours - theirs[ours.index]).abs()


def test_br_and_stacking(tmp_path):
    gaps = micro_f1_gaps(tmp_path, ["br_pos", "sbr_pos_abstain", "sbr_pos_default", "sbr_y_abstain", "sbr_y_default"])
    assert gaps.mean() <= 1.5
    assert (gaps > 3).sum() <= 3
