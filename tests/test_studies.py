"""Repeats, grids and searches."""

import json
import shutil
import signal
import statistics
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import FIXTURES, cli, cli_json, generations, outcome, resume_study, start, wait_for

import evolve
from evolve.cli.arguments import parse_grid
from evolve.search.median_interval import spread
from evolve.storage.study import Study, find_folder

CONFIG = """
game = "pendulum"
algorithm = "mutation"
population = 2
episodes = 4
validation_episodes = 16
mutation.power = 1e-6
options.max_ticks = 150

[sweep]
seeds = 2
population = {low = 8, high = 64, log = true}
mutation.power = [1e-6, 0.4]
"network.hidden" = [[6], [8]]
options.max_ticks = [150]
"""


def test_a_search_survives_a_kill_prunes_and_ends_with_a_config_and_a_plot():
    Path("poor.toml").write_text(CONFIG)
    command, study = ("sweep", "poor.toml", "--run", "s", "--seed", 1, "--trials", 14, "--generations", 150), Study("s")
    searcher = start(*command)
    wait_for(lambda: study.exists() and len(study.plan()["trials"]) > 3)
    searcher.kill()
    searcher.wait()
    before = study.plan()["trials"]
    assert cli_json("status", "s")["state"] == "crashed"
    result, trials = cli_json(*command), study.plan()["trials"]
    assert len(trials) == result["trials"] == 14
    assert all(
        new["params"] == old["params"] and new["scores"][: len(old["scores"])] == old["scores"]
        for old, new in zip(before, trials, strict=False)
    )
    assert {(trial["state"], len(trial["scores"])) for trial in trials} == {("complete", 2), ("pruned", 1)}
    assert result["best"]["mutation.power"] == 0.4
    assert result["comparison"]["best"]["median"] > result["comparison"]["defaults"]["high"]
    assert result["p_value"] < 0.05
    whole = evolve.sweep("poor.toml", "whole", seed=1, trials=14, generations=150).plan()["trials"]
    assert [trial["settings"] for trial in trials] == [trial["settings"] for trial in whole]
    assert max(result["importance"], key=result["importance"].get) == "mutation.power"
    assert Image.open("s/plot.png").width > 1000
    assert "seed" not in tomllib.loads(study.best_file.read_text())
    assert evolve.train("s/best.toml", generations=1).summary()["population"] == result["best"]["population"]
    assert "mutation.power 0.4" in " ".join(cli("status", "s").stdout.split())
    assert "other work" in cli(*command, "--algorithm", "cma", status=2).stderr
    assert evolve.train("poor.toml", generations=1).summary()["population"] == 2


@pytest.mark.parametrize("algorithm", ["neat", "mutation", "es", "cma"])
def test_each_default_space_runs_within_its_time(algorithm):
    plan = evolve.sweep(
        "cartpole", "s", algorithm=algorithm, trials=2, repeat=1, settings={"sweep.run_time": 0.2}
    ).plan()
    assert [trial["state"] for trial in plan["trials"]] == ["complete"] * 2
    assert {"population", "episodes"} < set(plan["result"]["best"])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"populaton": [1, 2]}, "Did you mean 'population'"),
        ({"population": 5}, "list of choices"),
        ({"population": {"low": 9, "high": 3}}, "below high"),
        ({"population": {"low": 2, "hihg": 3}}, "Did you mean 'high'"),
        ({"population": {"low": 0, "high": 3}}, "greater than or equal to 1"),
        ({"options.vision": ["rows", "pint"]}, "Did you mean 'point'"),
        ({"validation_episodes": [1, 2]}, "cannot be varied"),
        ({"seeds": 0}, "sweep.seeds"),
    ],
)
def test_a_bad_space_is_refused_before_a_folder_is_made(table, words):
    with pytest.raises(evolve.InputError, match=words):
        evolve.sweep("survive-line", "s", settings={"sweep": table})
    assert not Path("s").exists()


def test_a_grid_runs_every_cell_on_the_same_seeds():
    grid = "--grid", "network.activation=relu,tanh", "--grid", "network.hidden=[2],[3,3]"
    result = cli_json(
        "sweep", "pendulum", "--run", "g", *grid, "--algorithm", "es", "--generations", 2, "--seed", 7, "--repeat", 2
    )
    assert [list(group["settings"].values()) for group in result["groups"]] == [
        ["relu", [2]],
        ["relu", [3, 3]],
        ["tanh", [2]],
        ["tanh", [3, 3]],
    ]
    assert [(run["seed"], run["generations"]) for run in result["runs"]] == [(7, 2), (8, 2)] * 4
    settings = {"network": {"activation": "tanh", "hidden": [3, 3]}}
    alone = evolve.train("pendulum", "alone", algorithm="es", seed=8, generations=2, settings=settings)
    assert outcome(result["runs"][-1]["run"]) == outcome(alone)
    assert result["groups"][-1]["scores"][-1] == evolve.evaluate(alone)["mean"]
    assert Path("g/plot.png").exists() and "network.hidden=[3, 3]" in cli("status", "g").stdout
    assert parse_grid(["a=1, 2.5,true", "b=../x,y"]) == {"a": [1, 2.5, True], "b": ["../x", "y"]}


def test_a_repeat_can_be_detached_stopped_and_resumed_as_one():
    cli("train", "pendulum", "--repeat", 3, "--seed", 5, "--time", "1h", "--set", "population=20", "--detach")
    study = find_folder(None)
    wait_for(lambda: generations(study.path / "seed-5"))
    assert [run["state"] for run in cli_json("stop")["runs"]] == ["stopped", "waiting", "waiting"]
    trainer, done = start("resume"), generations(study.path / "seed-5")
    wait_for(lambda: generations(study.path / "seed-5") > done)
    trainer.send_signal(signal.SIGTERM)
    assert (trainer.wait(), study.summary()["stop_reason"]) == (143, "interrupted")
    result = cli_json("resume", "--time", "0.1s")
    assert result["median"] == statistics.median(result["scores"]) == sorted(result["scores"])[1]
    assert (result["low"], result["high"], result["confidence"]) == (min(result["scores"]), max(result["scores"]), 0.75)
    assert "several runs" in cli("eval", study.path, status=2).stderr
    study.save(study.plan() | {"groups": [{"runs": ["../elsewhere"]}]})
    assert "outside its folder" in cli("resume", status=2).stderr


def test_the_interval_of_a_median_covers_it_as_often_as_it_says():
    samples = np.random.default_rng(0).exponential(size=(2000, 11))
    intervals = [spread(sample.tolist()) for sample in samples]
    covered = np.mean([interval["low"] < np.log(2) < interval["high"] for interval in intervals])
    assert covered == pytest.approx(intervals[0]["confidence"], abs=0.01) and covered > 0.95
    assert spread([None, 1.0, 2.0])["median"] == 1


class Cut(Exception):
    pass


def test_an_interrupted_change_to_a_repeat_is_saved_and_completed():
    study = evolve.repeat("pendulum", 3, "s", seed=1, generations=2, settings={"population": 8})
    whole = resume_study(Study(shutil.copytree("s", "whole")), generations=6, settings={"episodes": 3})

    def cut_the_second_run(summary):
        if summary["seed"] == 2:
            raise Cut

    with pytest.raises(Cut):
        resume_study(study, generations=6, settings={"episodes": 3}, progress=cut_the_second_run)
    assert resume_study(study).summary()["scores"] == whole.summary()["scores"]
    assert [outcome(run) for run in study.members()] == [outcome(run) for run in whole.members()]


def test_a_refused_change_is_not_kept_and_mixed_runs_make_no_median():
    study = evolve.repeat("pendulum", 2, "s", seed=1, generations=2, settings={"population": 8})
    with pytest.raises(evolve.InputError, match="fixed for the life"):
        resume_study(study, settings={"algorithm": "es"})
    assert study.summary()["stop_reason"] == resume_study(study).summary()["stop_reason"] == "finished"
    evolve.resume("s/seed-2", generations=5)
    with pytest.raises(evolve.InputError, match=r"stop\.generations is 2 in seed-1 but 5 in seed-2"):
        resume_study(study)
    assert [run["generations"] for run in resume_study(study, generations=5).summary()["runs"]] == [5, 5]


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("format-*-studies/*")), ids=lambda path: path.name)
def test_studies_of_every_released_format_open_and_resume(stored):
    study = find_folder(shutil.copytree(stored, "old"))
    before = json.loads(study.plan_file.read_text())
    assert study.summary()["kind"] == before["kind"]
    if before["kind"] == "search":
        trials = evolve.sweep("xor", "old", trials=4, repeat=1, generations=3, seed=1).plan()["trials"]
        assert (trials[:3], len(trials)) == (before["trials"], 4)
    else:
        assert study.summary()["scores"] == before["result"]["scores"]
        assert {run["generations"] for run in resume_study(study, generations=5).summary()["runs"]} == {5}
