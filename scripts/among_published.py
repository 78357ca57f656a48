"""Rank a run's learners by micro F1 among the methods of the comparative study, on the run's data sets."""

import sys
from pathlib import Path

import pandas as pd

PUBLISHED = Path(__file__).parent / "paper" / "published" / "comparative_study.csv"


def means(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores.metric == "micro_f1"].pivot_table("value", index="dataset", columns="learner")


if __name__ == "__main__":
    ours = means(pd.read_csv(Path(sys.argv[1]) / "scores.csv"))
    table = ours.join(means(pd.read_csv(PUBLISHED)))
    ranks = table.rank(axis=1, ascending=False, na_option="bottom")  # A method that did not finish ranks last.
    summary = pd.DataFrame({"average rank": ranks.mean(), "micro F1": 100 * table.mean(), "data sets": table.count()})
    print(summary.sort_values("average rank").round(1).to_string())
