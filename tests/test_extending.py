"""A new game or algorithm is one file."""

import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, cli, cli_json, outcome

from evolve.targets.installed import installed_games


def copy_the_source():
    """`python -m evolve` looks in the working folder first, so it runs this copy."""
    for package in ROOT / "evolve", ROOT / "games" / "evolve_games":
        shutil.copytree(package, package.name)


def test_the_built_in_games_are_found():
    assert len(installed_games()) >= 14


@pytest.mark.parametrize("name", installed_games())
def test_every_built_in_game_is_named_after_its_file(name):
    assert installed_games()[name].load().name == name, f'write name="{name}" in its GAME'


def test_a_game_is_found_by_its_file_alone():
    copy_the_source()
    cli("new", "evolve_games/just_added")
    assert "just-added" in [game["name"] for game in cli_json("games")["games"]]
    summary = cli_json("train", "just-added", "--generations", 3, "--set", "population=8")
    assert (summary["game"], summary["generations"]) == ("just-added", 3)


def test_the_manuals_algorithm_learns_and_resumes_exactly():
    copy_the_source()
    page = (ROOT / "docs" / "adding-an-algorithm.md").read_text("utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    Path("evolve/algorithms/climber.py").write_text(code)
    train = "train", "pendulum", "--algorithm", "climber", "--seed", 1, "--set", "climber.step=0.3"

    assert cli_json(*train, "--run", "straight", "--generations", 30)["algorithm"] == "climber"
    cli(*train, "--run", "broken", "--generations", 10)
    cli("resume", "broken", "--generations", 30)

    assert outcome("broken") == outcome("straight")
    history, _, _ = outcome("straight")
    assert len(history) == 30
    assert history[-1].mean > history[0].mean
    assert history[-1].validation > history[0].validation


def test_another_package_can_offer_one_game():
    cli("new", "theirs")
    Path("theirs-1.dist-info").mkdir()
    Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    Path("theirs-1.dist-info/entry_points.txt").write_text("[evolve.games]\ntheirs = theirs:GAME\n")
    assert "theirs" in [game["name"] for game in cli_json("games")["games"]]
