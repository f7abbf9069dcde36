"""What the commands load, and how their flags reach a trainer."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

import evolve
from evolve.cli import COMMANDS, commands_needed, launching, make_app

SLOW_IMPORTS = {"numba", "numpy", "pydantic", "pygame", "matplotlib"}


def imported_packages(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "evolve", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines if line.startswith("import time:")}


def test_quick_commands_load_no_slow_library():
    evolve.train("xor", "a", seed=1, generations=1, settings={"population": 10})
    for arguments in ["--help"], ["status", "a"], ["stop", "a"], ["resume", "a", "--detach", "--generations", "1"]:
        packages = imported_packages(*arguments)
        assert "typer" in packages
        assert not packages & SLOW_IMPORTS, arguments


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_the_same_when_it_is_built_alone(name):
    arguments = [name, "--help"]
    assert commands_needed(arguments) == [name]
    alone = CliRunner().invoke(make_app([name]), arguments)
    among_all = CliRunner().invoke(make_app(COMMANDS), arguments)
    assert alone.exit_code == 0
    assert alone.output == among_all.output


def test_a_detached_trainer_is_given_every_flag(monkeypatch):
    received = []
    monkeypatch.setattr(launching, "start_training", lambda folder, flags, **choices: received.append(flags))
    evolve.train("xor", "a", seed=1, generations=1, settings={"population": 10})
    flags = launching.TrainerFlags(
        workers=2, device="cuda", cluster="local", generations=0, time="1h 5m", game="-a.py", sets=["a=1,2", "b=x y"]
    )
    CliRunner().invoke(make_app(["resume"]), ["resume", "a", *flags.command_line()])
    assert received == [flags]
