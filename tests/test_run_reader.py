"""What the viewer is told of a run agrees with the run's own history."""

import numpy as np
import pytest
from support import create

import evolve
from evolve.storage.reader import FolderReader

SETTINGS = {"population": 20}


def test_a_curve_has_each_groups_last_totals_and_mean_scores():
    run = evolve.train("xor", seed=1, generations=10, settings=SETTINGS)
    history = run.history()
    groups = [history[:1], history[1:5], history[5:9], history[9:]]
    curve = FolderReader(run).curve(points=3)
    assert curve.generation.tolist() == [0, 4, 8, 9]
    assert curve.steps.tolist() == [group[-1].steps for group in groups]
    assert curve.validation.tolist() == [group[-1].validation for group in groups]
    assert curve.mean == pytest.approx([np.mean([row.mean for row in group]) for group in groups])


def test_one_reader_follows_a_run_from_before_it_begins():
    run = create("xor", seed=1, generations=3, settings=SETTINGS)
    reader = FolderReader(run)
    assert reader.summary()["generations"] == len(reader.curve(100).best) == 0
    assert reader.swarm() is None

    evolve.resume(run)
    assert reader.swarm().generation == 3
    evolve.resume(run, generations=6, settings={"neat.add_link": 0.5})
    assert reader.summary() == run.summary()
    assert reader.swarm().generation == 6
    assert [row.generation for row in reader.events()] == [3]
    assert [sum(census.sizes.values()) for census in reader.censuses()] == [row.population for row in run.history()]
    crowned = [best.generation for best in reader.saved_bests() if best.is_champion]
    assert crowned == [row.generation for row in run.history() if row.new_champion]
    assert reader.best(crowned[-1]).network.same_as(reader.champion().network)
