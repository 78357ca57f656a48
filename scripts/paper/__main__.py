"""Run the papers' studies, and write the pages that set our results beside theirs."""

import argparse
import logging
import shutil
import sys
from pathlib import Path

import yaml

from mlrules.base.files import write_atomically
from scripts.paper import hierarchy, rules, summary
from scripts.paper.evidence import RUNS, Evidence
from scripts.paper.pages import write_page
from scripts.paper.running import run_command

CONFIGS = Path(__file__).parents[2] / "configs"
QUICK = ("emotions", "yeast", "genbase", "medical")


def run(name: str, folder: Path, only: list[str] | None) -> int:
    """Run the config `name`, on `only` these data sets if any are given. Returns its status."""
    config = CONFIGS / f"{name}.yaml"
    if only:
        settings = yaml.safe_load(config.read_text("utf-8"))
        settings["datasets"] = [entry for entry in settings["datasets"] if _name(entry) in only]
        config = folder / name / "config.yaml"
        write_atomically(config, yaml.safe_dump(settings, sort_keys=False))
    return run_command(config, folder / name)


def _name(entry: str | dict[str, str]) -> str:
    """The name of a data set in a config."""
    return entry if isinstance(entry, str) else entry["name"]


def write(folder: Path) -> None:
    """Write the pages, their figures and a copy of the scores, from the runs in `folder`."""
    evidence = Evidence(folder)
    pages = {
        "README": summary.blocks,
        "claims": summary.claim_blocks,
        "rules-paper": rules.blocks,
        "hierarchy-paper": hierarchy.blocks,
    }
    for name, content in pages.items():
        write_page(folder, name, content(evidence))
    (folder / "scores").mkdir(exist_ok=True)
    for name, study in evidence.studies.items():
        if len(study.scores):
            shutil.copyfile(study.store.scores_path, folder / "scores" / f"{name}.csv")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.paper", description="Reproduce both papers.")
    parser.add_argument("--output", type=Path, help="results/, or results/quick/ for a subset")
    parser.add_argument("--quick", nargs="*", metavar="DATASET", help=f"only these, by default {', '.join(QUICK)}")
    options = parser.parse_args()
    only = options.quick
    if only == []:  # The flag without names.
        only = list(QUICK)
    folder = options.output or Path("results/quick" if only else "results")
    status = 0
    for name in RUNS:
        status = max(status, run(name, folder, only))
        if status > 1:  # Bad input or Ctrl-C. With 1 some units failed, and the pages say so.
            return status
    logging.disable(logging.WARNING)  # The runs have given the data sets' notices already.
    write(folder)
    print(f"Wrote {folder / 'README.md'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
