"""A new game or algorithm is one file."""

import shutil
from pathlib import Path

from support import ROOT, cli, cli_json

from evolve.targets.installed import installed_games

LOTTERY = """
from evolve.algorithms.mutation import Mutation

class Lottery(Mutation):
    def _breed(self, fitness):
        self.begin(None)

ALGORITHM = Lottery
"""


def test_every_built_in_game_is_named_after_its_file():
    assert len(installed_games()) >= 14
    assert [entry.load().name for entry in installed_games().values()] == list(installed_games())


def test_a_game_and_an_algorithm_are_found_by_their_files_alone():
    for package in ROOT / "evolve", ROOT / "games" / "evolve_games":
        shutil.copytree(package, package.name)  # `python -m` looks here first
    Path("evolve/algorithms/lottery.py").write_text(LOTTERY)
    cli("new", "evolve_games/catch_it")
    assert "catch-it" in [game["name"] for game in cli_json("games")["games"]]
    sets = "--set", "lottery.initial_scale=1", "--set", "population=8"
    summary = cli_json("train", "catch-it", "--algorithm", "lottery", "--generations", 3, *sets)
    assert (summary["game"], summary["algorithm"], summary["generations"]) == ("catch-it", "lottery", 3)


def test_another_package_can_offer_one_game():
    cli("new", "theirs")
    Path("theirs-1.dist-info").mkdir()
    Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    Path("theirs-1.dist-info/entry_points.txt").write_text("[evolve.games]\ntheirs = theirs:GAME\n")
    assert "theirs" in [game["name"] for game in cli_json("games")["games"]]
