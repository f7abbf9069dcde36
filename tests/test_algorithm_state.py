"""How an algorithm's state is saved, and what is refused when it is read back."""

from dataclasses import dataclass

import numpy as np
import pytest
from test_algorithms import begun, contents, every_algorithm, noise

from evolve.algorithms.base import Evaluations
from evolve.algorithms.fixed_topology import Genome
from evolve.algorithms.state import to_arrays
from evolve.errors import DamagedError


@every_algorithm
def test_each_array_is_checked_by_name(name):
    algorithm = begun(name)
    state = dict(algorithm.state())
    for key, array in state.items():
        others = {other: state[other] for other in state if other != key}
        wrong = [
            np.zeros(array.shape, np.int8),
            array[None],
            *([array[:0]] if array.ndim and "links" not in key else []),
        ]
        for damaged in others, *(others | {key: each} for each in wrong):
            with pytest.raises(DamagedError, match=key):
                algorithm.restore(damaged)


@pytest.mark.parametrize("name", ["mutation", "es", "cma"])
def test_the_state_of_another_network_is_refused(name):
    wider = begun(name, **{"network.hidden": 4})
    with pytest.raises(DamagedError, match="has 21 genes, not 16"):
        begun(name).restore(wider.state())


@every_algorithm
def test_breeding_leaves_the_arrays_that_were_restored_alone(name):
    state = begun(name).state()
    before = {key: array.tobytes() for key, array in state.items()}
    algorithm = begun(name)
    algorithm.restore(state)
    algorithm.tell(Evaluations(noise(algorithm)))
    assert {key: array.tobytes() for key, array in state.items()} == before


@every_algorithm
@pytest.mark.parametrize("population", [9, 70])
def test_a_state_goes_on_with_another_population(name, population):
    algorithm = begun(name, population=population)
    algorithm.restore(begun(name).state())
    algorithm.tell(Evaluations(noise(algorithm)))
    assert len(contents(algorithm)) == algorithm.species()["size"].sum() == population


def test_genomes_with_no_links_are_restored():
    algorithm = begun(neat={"start": "unconnected"})
    before = contents(algorithm)
    algorithm.restore(algorithm.state())
    assert contents(algorithm) == before


def test_a_state_that_could_not_be_read_back_is_not_saved():
    @dataclass
    class Widened:
        best: Genome

    @dataclass
    class Untyped:
        scores: list

    with pytest.raises(TypeError, match=r"Widened\.best is declared as float32 .* holds float64"):
        to_arrays(Widened(np.zeros(3)))
    with pytest.raises(TypeError, match=r"Untyped\.scores cannot be saved"):
        to_arrays(Untyped([]))


def test_genomes_of_the_wrong_length_never_reach_compiled_code(monkeypatch):
    algorithm = begun("es")
    monkeypatch.setattr(algorithm, "sample", lambda: np.zeros((40, 15)))
    with pytest.raises(ValueError, match="rows of 16 genes"):
        algorithm.begin(None)
