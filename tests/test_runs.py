"""Training through the Python API: repeatability, the champion, stop rules and changed settings."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, ODD, outcome

import evolve
from evolve.algorithms import ALGORITHMS
from evolve.champions.loading import arena_for
from evolve.storage import history_writer
from evolve.wording import share

SMALL = {"population": 40, "episodes": 2, "validation_episodes": 70}


def train(run="a", game="pendulum", generations=10, settings=None, **choices):
    return evolve.train(game, run, seed=5, generations=generations, settings=SMALL | (settings or {}), **choices)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_workers_stops_and_snapshots_change_nothing(algorithm):
    straight = train("a", generations=30, algorithm=algorithm, workers=1)
    train("b", generations=7, algorithm=algorithm, workers=2, settings={"snapshot_seconds": 0})
    evolve.resume("b", generations=19, workers=3)
    evolve.resume("b", generations=30)
    evolve.train("a/config.toml", "c")
    assert outcome("a") == outcome("b") == outcome("c")
    assert [row.generation for row in straight.history()] == list(range(30))
    assert outcome(evolve.train("a/config.toml", "d", seed=6)) != outcome("a")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_champion_improves_and_replays_to_its_scores(algorithm):
    run = train(generations=40, algorithm=algorithm, settings={"network.hidden": [16]})
    rows = run.history()
    assert sum(row.new_champion for row in rows) > 1
    assert evolve.evaluate(run)["mean"] > evolve.evaluate(run, generation=0)["mean"]
    champion = evolve.load(run.champion_file)
    arena, info = arena_for(champion), champion.info
    assert tuple(arena.play(champion.network, np.array(info.seeds)).fitness[0]) == info.scores
    assert info.fitness == np.mean(info.scores)
    summary = run.summary()
    assert (summary["evaluations"], summary["steps"]) == (40 * 40, 40 * 40 * 2 * 200)
    assert summary["champion"]["validation"] == info.validation == rows[-1].validation


def test_a_champion_plays_without_its_game():
    champion = evolve.load(evolve.train("xor", seed=2))
    assert [champion.activate(case)[0] > 0.5 for case in ([0, 0], [0, 1], [1, 0], [1, 1])] == [False, True, True, False]
    with pytest.raises(evolve.InputError, match="takes 2 inputs, not 3"):
        champion.activate([0, 0, 0])
    recurrent = evolve.load(train(algorithm="mutation", settings={"network.recurrent": True}))
    first, second = recurrent.activate([1, 0, 0]), recurrent.activate([1, 0, 0])
    recurrent.reset()
    assert first == recurrent.activate([1, 0, 0]) != second


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_from_starts_with_the_champion(algorithm):
    first = evolve.evaluate(train("a", generations=25, algorithm=algorithm))
    second = train("b", generations=1, algorithm=algorithm, start="a/champion.json")
    assert evolve.evaluate(second)["mean"] >= first["low"]
    assert evolve.evaluate(train("c", generations=1, start="a"))["mean"] >= first["low"]
    with pytest.raises(evolve.InputError, match="does not have the shape"):
        train("d", algorithm="mutation", start="a", settings={"network.hidden": [5, 5]})
    with pytest.raises(evolve.InputError, match=r"3 inputs and 1 outputs.* has 2 and 3"):
        train("d", "mountain-car", start="a")
    assert not Path("d").exists()


@pytest.mark.parametrize(
    ("stop", "reason", "holds"),
    [
        ({"fitness": -900}, "fitness", lambda row: row.best >= -900),
        ({"fitness": -1250, "fitness_of": "mean"}, "fitness", lambda row: row.mean >= -1250),
        ({"fitness": -1400, "fitness_of": "worst"}, "fitness", lambda row: row.worst >= -1400),
        ({"validation": -1000}, "validation", lambda row: row.validation >= -1000),
        ({"evaluations": 130}, "evaluations", lambda row: row.evaluations >= 130),
    ],
)
def test_stop_rules(stop, reason, holds):
    run = train(generations=5000, settings={"stop": stop})
    assert run.summary()["stop_reason"] == reason
    assert [holds(row) for row in run.history()][::-1] == [True] + [False] * (len(run.history()) - 1)
    assert len(run.history()) == len(evolve.resume(run).history())


def test_plateau_and_time_budgets():
    rows = train("a", generations=5000, settings={"stop.plateau": 6}).history()
    assert [row.new_champion for row in rows[-7:]] == [1, 0, 0, 0, 0, 0, 0]
    first = train("b", generations=None, time="0.3s").summary()
    assert (first["stop_reason"], first["stop"]) == ("time", {"time": "0.3s"})
    assert evolve.resume("b").summary()["generations"] == first["generations"]
    assert evolve.resume("b", time=0.2).summary()["seconds"] >= first["seconds"] + 0.2 >= 0.5


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("scores", ["negative", "equal", "some-invalid", "all-invalid"])
def test_an_invalid_score_never_wins(algorithm, scores):
    run = train(
        game=ODD, algorithm=algorithm, generations=12, settings={"options": {"ragged": False, "scores": scores}}
    )
    rows, champion = run.history(), run.summary()["champion"]
    assert len(rows) == 12
    assert any(row.invalid for row in rows) == ("invalid" in scores)
    if scores == "all-invalid":
        assert (champion, rows[-1].best) == (None, None)
    else:
        assert (champion["success_rate"], champion["validation"] <= 1) == (0, True)


def test_extinction_keeps_the_champion():
    run = train(game="xor", generations=40, settings={"neat": {"stagnation": 2, "protected_species": 0}})
    assert min(species["id"] for species in run.summary()["species"]) > 5
    assert run.champion().info.validation == max(row.validation for row in run.history())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_changed_settings_are_printed_applied_and_recorded(algorithm, caplog):
    run = train(algorithm=algorithm)
    evolve.resume(run, generations=12, settings={"population": 26, "episodes": 3})
    assert "population: 40 -> 26" in caplog.text
    assert "scored again" not in caplog.text
    run.config_file.write_text(run.config_file.read_text().replace("max_ticks = 200", "max_ticks = 10"))
    rows = evolve.resume(run, generations=13).history()
    assert [row.population for row in rows[9:]] == [40, 26, 26, 26]
    assert [row.event for row in rows[9:]] == [
        None,
        "population: 40 -> 26; episodes: 2 -> 3",
        None,
        "options.max_ticks: 200 -> 10",
    ]
    assert "scored again" in caplog.text
    assert (run.champion().info.options, run.champion().info.validation > -100) == ({"max_ticks": 10}, True)


@pytest.mark.parametrize(
    "change",
    [
        {"options.look_ahead": 50},
        {"options.raw_pixels": True},
        {"algorithm": "es"},
        {"seed": 1},
        {"network.recurrent": True},
    ],
)
def test_changes_to_the_networks_shape_are_refused_by_name(change):
    run = train(game="survive-line", generations=1, settings={"options.max_ticks": 50})
    before = run.config_file.read_text(), outcome(run)
    with pytest.raises(evolve.InputError, match=next(iter(change))):
        evolve.resume(run, generations=3, settings=change)
    assert (run.config_file.read_text(), outcome(run)) == before


def test_another_processor_scores_the_champion_again(monkeypatch, caplog):
    run = train()
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "other")
    assert "processor" in evolve.resume(run, generations=11).history()[10].event
    assert "scored again" in caplog.text


def test_train_never_overwrites():
    before = outcome(train())
    Path("b").mkdir()
    Path("b/notes.txt").touch()
    for folder, words in ("a", "holds a run already"), ("b", "in use"), ("b/notes.txt", "in use"):
        with pytest.raises(evolve.InputError, match=words):
            train(folder)
    with pytest.raises(evolve.InputError, match="belongs to a run"):
        evolve.export("a", "csv", "a/champion.json")
    assert outcome("a") == before
    assert train(None).path != train(None).path == evolve.Run.find().path


def test_thinned_history_keeps_every_champion_and_ignores_batching(monkeypatch):
    whole = train("whole", generations=300).history()
    monkeypatch.setattr(history_writer, "KEPT_ROWS", 32)
    monkeypatch.setattr(history_writer, "RECENT_ROWS", 10)
    thinned = train("a", generations=300).history()
    train("b", generations=131, settings={"snapshot_seconds": 0.01})
    assert outcome(evolve.resume("b", generations=300)) == outcome("a")
    kept = [row.generation for row in whole if row.new_champion or row.generation % 16 == 0 or row.generation >= 290]
    assert [row.generation for row in thinned] == kept


def test_a_configs_idle_settings_are_named_but_not_those_of_a_saved_run(caplog):
    Path("a.toml").write_text("game = 'xor'\nnetwork.hidden = [4]\nes.sigma = 0.5\nwhen.cma.cma.sigma = 1")
    evolve.train("a.toml", "a", generations=1)
    evolve.train("a/config.toml", "b", generations=1)
    assert [text.split()[0] for text in caplog.messages if "no effect" in text] == ["network.hidden", "es.sigma"]


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [*map(share, [0, 0.0001, 0.5, 0.9999, 1])] == ["0%", "0.1%", "50.0%", "99.9%", "100%"]


def test_the_history_exports_as_csv():
    run = train()
    evolve.export(run, "csv", "out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [float(row["best"]) for row in rows] == [row.best for row in run.history()]
    assert {
        "mean",
        "stdev",
        "population",
        "species",
        "evaluations",
        "steps",
        "seconds",
        "success",
        "edges",
        "distance",
    } < set(rows[0])


def test_eval_gives_a_t_interval_on_other_seeds():
    from evolve.champions.evaluation import student_t

    assert [student_t(n) for n in (1, 5, 9, 30, 199)] == pytest.approx([12.706, 2.571, 2.262, 2.042, 1.972], rel=2e-3)
    result = evolve.evaluate(run := train(), episodes=70)
    assert result["high"] - result["mean"] == pytest.approx(1.995 * result["stdev"] / 70**0.5, rel=1e-3)
    assert run.champion().info.validation != result["mean"] != evolve.evaluate(run, episodes=70, seed=1)["mean"]
    assert evolve.evaluate("pendulum", player="limp")["mean"] == evolve.evaluate(run, player="limp")["mean"]


@pytest.mark.parametrize(
    "stored", sorted(FIXTURES.glob("format-[0-9]/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_runs_of_every_released_format_open_and_resume(stored):
    run = evolve.Run(shutil.copytree(stored, "old"))
    before, champion = run.history(), evolve.load(run.champion_file)
    assert arena_for(champion).play(champion.network, np.array(champion.info.seeds)).fitness[0] == pytest.approx(
        champion.info.scores, rel=0.01
    )
    after = evolve.resume(run, generations=len(before) + 3).history()
    assert (after[:-3], len(run.swarm()[1])) == (before, after[-1].population)
    assert not list(run.path.glob("**/*.damaged*"))
    assert run.champion(champion.info.generation).network.same_as(champion.network)
    assert "rules" not in (after[-3].event or "")
