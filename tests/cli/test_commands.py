import json
import subprocess
import sys

import click
import pytest

from mlrules.cli import main
from mlrules.learners.named import LEARNERS
from tests.support import write_config


def test_listing_and_describing(cli):
    assert "Trohidis" in cli("datasets").stdout
    assert all(name in cli("learners").stdout for name in LEARNERS)
    assert "optimizations" in cli("learners", "br_pos").stdout
    assert json.loads(cli("describe", "digits", "--json").stdout)["instances"] == 1797
    assert "did you mean 'digits'" in cli("describe", "digit", status=2).stderr


def test_every_option_has_a_help_text():
    commands = [*main.commands.values(), *main.commands["datasets"].commands.values()]
    options = [(command, option) for command in commands for option in command.params]
    assert not [
        (command.name, option.name)
        for command, option in options
        if isinstance(option, click.Option) and not option.help
    ]


@pytest.mark.parametrize(("arguments", "heavy"), [(["--help"], "numpy"), (["report", "results"], "numba")])
def test_light_commands_stay_light(cli, arguments, heavy):
    cli("run", write_config("br_pos"), "--jobs", 1)
    code = (
        f"import sys, mlrules.cli as c; c.main({arguments}, standalone_mode=False); sys.exit({heavy!r} in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
