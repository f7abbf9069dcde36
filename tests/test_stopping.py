"""Time budgets, progress, failures that must be reported, and notes on a search that goes wrong."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, ODD, cli, neat_text

import evolve
from evolve.cli.authoring import new
from evolve.cli.progress import line
from evolve.training import checkpointer

ENDLESS_GENERATION = {"population": 20_000, "episodes": 50, "options.max_ticks": 100_000}


def test_a_budget_too_short_for_one_generation_holds_and_says_so(caplog):
    seen = []
    run = evolve.train("pendulum", "a", time=0.5, settings=ENDLESS_GENERATION, progress=seen.append, workers=1)
    summary = run.summary()
    assert (summary["stop_reason"], summary["generations"], summary["time_left"]) == ("time", 0, 0)
    assert "too short for one generation" in caplog.text
    assert "too short for one generation" in cli("status", "a").stdout
    moving = [one for one in seen if one["generation_seconds"]]
    assert 0 < moving[0]["seconds"] < moving[-1]["seconds"]
    assert "%" in line(moving[-1])
    resumed = evolve.resume(run, generations=1, settings={"population": 4, "episodes": 1, "options.max_ticks": 9})
    assert resumed.summary()["notes"] == []


def test_progress_moves_inside_a_generation_and_inside_an_evaluation(monkeypatch):
    monkeypatch.setattr(checkpointer, "FLUSH_SECONDS", 0.001)
    seen = []
    settings = {"population": 2000, "episodes": 8, "options.max_ticks": 2000}
    evolve.train("pendulum", generations=1, settings=settings, progress=seen.append, workers=1)
    assert len({one["generation_share"] for one in seen if 0 < one["generation_share"] < 1}) > 1
    shares = []
    evolve.evaluate(
        "pendulum", episodes=10_000, settings={"options.max_ticks": 2000}, progress=shares.append, workers=1
    )
    assert len(set(shares)) > 3
    assert shares == sorted(shares)
    assert 0.5 < shares[-1] <= 1


@pytest.mark.parametrize("more", [[], ["--repeat", 2]])
def test_detaching_a_game_that_fails_at_once_fails_with_its_cause(more):
    new("g", True)
    Path("g.py").write_text(Path("g.py").read_text().replace("+= self.velocity", "+= self.velocty"))
    assert "velocty" in cli("train", "g.py", "--time", "1h", "--detach", "--workers", 1, *more, status=1).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_a_failure():
    evolve.train("xor", "a", generations=1)
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "status", "a", "--json"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert b"No space left" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_detaching_on_a_full_disk_names_the_disk():
    import resource

    evolve.train("xor", "a", generations=1)
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert "Cannot write to" in cli("resume", "a", "--generations", 2, "--detach", status=1, **full).stderr


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_folder_that_is_moved_while_it_trains_says_so_and_resumes(is_replaced):
    def move(summary):
        if summary["generations"]:
            Path("a").rename("moved")
            if is_replaced:
                Path("a").mkdir()

    with pytest.raises(evolve.EvolveError, match="was moved or deleted"):
        evolve.train("xor", "a", generations=50, settings={"snapshot_seconds": 0}, progress=move)
    assert not list(Path("a").glob("*"))
    assert evolve.resume("moved").summary()["generations"] == 50


def test_invalid_genomes_are_named_once(caplog):
    Path("config.txt").write_text(neat_text(pop_size=6))
    Path("f.py").write_text(
        "def rate(genomes, config):\n"
        "    for (_, genome), fitness in zip(genomes, [1, float('nan'), 2, float('inf'), 3, 4]):\n"
        "        genome.fitness = fitness\n"
    )
    run = evolve.train("f.py:rate", neat_config="config.txt", generations=2)
    evolve.resume(run, generations=4)
    assert [text for text in caplog.messages if "NaN" in text] == run.summary()["notes"]
    assert "2 of 6 genomes" in caplog.text
    assert "genome 1, 3," in caplog.text


def test_a_long_tie_is_noted_once(caplog):
    settings = {"population": 8, "options": {"ragged": False, "scores": "equal"}}
    evolve.train(ODD, algorithm="mutation", generations=30, settings=settings)
    assert sum("same fitness" in text for text in caplog.messages) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dotted.toml", 'game = "xor"\n' + "a." * 30_000 + "b = 1"),
        ("header.toml", 'game = "xor"\n[' + '"a" . ' * 30_000 + "b]"),
        ("inline.toml", 'game = "xor"\nx = {' + "a." * 30_000 + "b = 1}"),
        ("lists.toml", 'game = "xor"\nx = ' + "[" * 200 + "]" * 200),
        ("deeper.toml", 'game = "xor"\nx = ' + "[" * 30_000),
    ],
    ids=lambda value: value[:12],
)
def test_a_config_that_is_nested_too_deeply_is_refused(name, text):
    Path(name).write_text(text)
    with pytest.raises(evolve.InputError, match="limit of 32 levels"):
        evolve.check(name)


@pytest.mark.parametrize(
    ("key", "text"), [("options", '{"a":' * 400 + "1" + "}" * 400), ("generation", "9" * 5000), ("seeds", f"[{2**70}]")]
)
def test_a_champion_with_a_deep_or_huge_value_is_refused(key, text):
    body = json.loads(evolve.load("xor").to_json())
    del body["checksum"]
    Path("c.json").write_text(json.dumps(body | {key: "@"}).replace('"@"', text))
    with pytest.raises(evolve.InputError, match=r"c\.json is damaged"):
        evolve.load("c.json")


def test_a_setting_with_too_many_parts_is_refused():
    with pytest.raises(evolve.InputError, match="limit of 32 levels"):
        evolve.train("xor", settings={"a." * 3000 + "b": 1})
