"""What the commands load, and how their flags reach a trainer."""

import inspect
import subprocess
import sys

import pytest
from click.testing import CliRunner

import evolve
from evolve.cli import app, launching, training

SLOW_IMPORTS = {"numba", "numpy", "pydantic", "pygame", "matplotlib"}


def imported_packages(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "evolve", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines if line.startswith("import time:")}


def test_quick_commands_load_no_slow_library():
    evolve.train("xor", "a", seed=1, generations=1, settings={"population": 10})
    for arguments in ["--help"], ["status", "a"], ["stop", "a"], ["resume", "a", "--detach", "--generations", "1"]:
        packages = imported_packages(*arguments)
        assert "click" in packages
        assert not packages & SLOW_IMPORTS, arguments


@pytest.mark.parametrize("name", app.commands)
def test_every_argument_of_a_command_has_help_and_reaches_its_function(name):
    command = app.commands[name]
    assert all(parameter.help for parameter in command.params)
    assert [parameter.name for parameter in command.params] == list(inspect.signature(command.callback).parameters)


def test_a_detached_trainer_is_given_every_flag(monkeypatch):
    received = []
    monkeypatch.setattr(training, "start_training", lambda folder, flags, **choices: received.append(flags))
    evolve.train("xor", "a", seed=1, generations=1, settings={"population": 10})
    flags = launching.TrainerFlags(
        workers=2, device="cuda", cluster="local", generations=0, time="1h 5m", game="-a.py", sets=("a=1,2", "b=x y")
    )
    CliRunner().invoke(app, ["resume", "a", *flags.command_line()])
    assert received == [flags]
