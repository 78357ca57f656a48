"""Running the studies' configs."""

from pathlib import Path

from mlrules.cli import main


def run_command(config: Path, output: Path) -> int:
    """The status of `mlrules run`. It runs in this process, so that one config's workers serve the next."""
    try:
        main(["run", str(config), "--output", str(output)])
    except SystemExit as end:
        return int(end.code or 0)
    return 0
