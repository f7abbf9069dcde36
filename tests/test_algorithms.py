"""One contract over every algorithm, and then what is particular to each."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plan_of

import evolve
from evolve.algorithms import ALGORITHMS
from evolve.algorithms.base import Evaluations
from evolve.algorithms.neat.genes import is_delayed, source_of, target_of
from evolve.algorithms.neat.soundness import checked
from evolve.algorithms.ranking import ascending
from evolve.errors import DamagedError
from evolve.network.serialisation import from_bytes, to_bytes
from evolve.network.single_policy import Policy

every_algorithm = pytest.mark.parametrize("name", ALGORITHMS)


def begun(name="neat", start=None, workers=1, **settings):
    plan = plan_of(
        "pendulum", workers, **{"algorithm": name, "seed": 4, "population": 40, "network.hidden": 3} | settings
    )
    algorithm = plan.algorithm(plan.first_scaling())
    algorithm.begin(start)
    return algorithm


def contents(algorithm):
    networks = algorithm.ask()
    return [to_bytes(networks.single(index)) for index in range(networks.size)]


def closeness(algorithm):
    policy = Policy(algorithm.ask())
    errors = []
    for index in range(policy.networks.size):
        policy.become(index)
        errors.append(abs(policy.activate([1, 0, 0])[0] - 0.5) + abs(policy.activate([0, 1, 0])[0] + 1))
    return -np.array(errors, np.float64)


def noise(algorithm):
    return np.random.default_rng(algorithm.generation).normal(size=algorithm.ask().size)


def tied(algorithm):
    return np.zeros(algorithm.ask().size)


@given(st.integers(1, 3000), st.integers(1, 5000), st.integers(0, 99))
def test_ranking_equals_a_stable_sort(count, distinct, seed):
    random = np.random.default_rng(seed)
    values = random.choice([-np.inf, -0.0, 0.0, *random.normal(size=distinct)], count)
    assert ascending(values).tolist() == np.argsort(values, kind="stable").tolist()


@every_algorithm
def test_it_learns(name):
    algorithm = begun(name, es={"sigma": 0.05, "learning_rate": 0.05})  # its samples always lie a sigma from its centre
    first = closeness(algorithm).mean()
    for _ in range(60):
        algorithm.tell(Evaluations(closeness(algorithm)))
    assert closeness(algorithm).max() > -0.15 > first


@every_algorithm
@pytest.mark.parametrize("recurrent", [False, True])
def test_a_restored_state_goes_on_exactly(name, recurrent):
    straight = begun(name, **{"network.recurrent": recurrent, "cma.patience": 4})
    for _ in range(25):
        copy = begun(name, **{"network.recurrent": recurrent, "cma.patience": 4})
        copy.generation = straight.generation
        copy.restore({key: np.array(value) for key, value in straight.state().items()})
        assert contents(copy) == contents(straight) == contents(straight)
        for algorithm in copy, straight:
            algorithm.tell(Evaluations(noise(algorithm)))
        assert contents(copy) == contents(straight)
        assert copy.diversity() == straight.diversity() > 0


@pytest.mark.parametrize("name", ["neat", "mutation", "es"])
def test_threads_change_nothing(name):
    pair = [begun(name, workers=workers, population=3001, **{"network.hidden": 60}) for workers in (1, 3)]
    for algorithm in pair * 4:
        algorithm.tell(Evaluations(noise(algorithm)))
    assert contents(pair[0]) == contents(pair[1])


@every_algorithm
def test_a_given_network_is_in_generation_zero_unchanged(name):
    source = begun(name)
    source.tell(Evaluations(noise(source)))
    start = source.ask().single(7)
    assert contents(begun(name, start))[0] == to_bytes(start)


@every_algorithm
@given(values=st.lists(st.sampled_from([-np.inf, -1e308, -3.0, 0.0, 1e-300, 2.0, 1e308]), min_size=1, max_size=4))
def test_any_fitness_leaves_a_whole_and_finite_population(name, values):
    algorithm = begun(name, **{"cma.growth": 1})
    for _ in range(3):
        algorithm.tell(Evaluations(np.resize(values, 40)))
        assert len(contents(algorithm)) == algorithm.species()["size"].sum() == 40
        assert all(np.isfinite(from_bytes(blob).parameters).all() for blob in contents(algorithm))


@pytest.mark.parametrize("name", ["neat", "mutation"])
@pytest.mark.parametrize("size", [1, 2, 3, 50])
@pytest.mark.parametrize(
    "neat", [{}, {"species": 0, "threshold": 0, "elitism": 3}, {"stagnation": 1, "protected_species": 0}]
)
def test_the_population_always_has_its_size(name, size, neat):
    algorithm = begun(name, population=size, neat=neat)
    for _ in range(15):
        algorithm.tell(Evaluations(noise(algorithm)))
        assert algorithm.ask().size == len(algorithm.membership()) == size
    if name == "neat" and neat.get("threshold") == 0:
        assert len(algorithm.species()) == size


@pytest.mark.parametrize("name", ["neat", "mutation"])
def test_the_best_goes_on_unchanged(name):
    algorithm = begun(name)
    for _ in range(10):
        fitness = noise(algorithm)
        best = contents(algorithm)[fitness.argmax()]
        algorithm.tell(Evaluations(fitness))
        assert best in contents(algorithm)


def test_mutation_perturbs_each_gene_at_its_rate_and_favours_high_ranks():
    algorithm = begun("mutation", population=4000, **{"network.hidden": 40, "mutation.parents": 0.001})
    parents = algorithm.rows[:4].copy()
    algorithm.tell(Evaluations(-np.arange(4000.0)))
    same = (algorithm.rows[1:, None] == parents).mean(axis=2)
    assert 1 - same.max(axis=1).mean() == pytest.approx(algorithm.settings.rate, abs=0.005)
    assert np.bincount(same.argmax(axis=1)) / 3999 == pytest.approx(np.array([7, 5, 3, 1]) / 16, abs=0.03)


def test_es_samples_in_mirrored_pairs_and_reads_only_ranks():
    plain = begun("es")
    stretched = begun("es")
    plain.tell(Evaluations(noise(plain)))
    stretched.tell(Evaluations(np.exp(9 * noise(stretched))))
    assert contents(plain) == contents(stretched)
    assert (plain.rows[:20] + plain.rows[20:]) / 2 == pytest.approx(
        np.tile(plain.mean_solution().parameters, (20, 1)), abs=1e-6
    )


def test_cma_restarts_with_a_larger_population():
    algorithm = begun("cma", population=6, **{"cma.patience": 3})
    for _ in range(9):
        algorithm.tell(Evaluations(np.zeros(algorithm.ask().size)))
    assert (algorithm.search.restarts, algorithm.ask().size) == (2, 24)


@given(seed=st.integers(0, 999), recurrent=st.booleans(), delay=st.sampled_from(["loops", "all"]), single=st.booleans())
def test_neat_genomes_stay_well_formed(seed, recurrent, delay, single):
    neat = {"add_node": 0.6, "delete_node": 0.2, "add_link": 0.9, "delete_link": 0.3, "crossover": 1, "survival": 0.8}
    neat |= {"delay": delay, "single_change": single, "max_hidden": 6}
    algorithm = begun(seed=seed, neat=neat, network={"recurrent": recurrent})
    for _ in range(25):
        algorithm.tell(Evaluations(noise(algorithm)))
    genomes = checked(algorithm.search.genomes, 3, 1, len(algorithm.species()))
    assert 1 < genomes.spans["nodes"].max() <= 7
    assert recurrent or not is_delayed(genomes.links["key"]).any()
    assert all(to_bytes(from_bytes(blob)) == blob for blob in contents(algorithm))  # this refuses a cycle


def test_the_same_split_gets_the_same_innovation_numbers_in_every_genome():
    algorithm = begun(neat={"add_node": 1, "add_link": 0, "delete_link": 0, "delete_node": 0})
    algorithm.tell(Evaluations(noise(algorithm)))
    links = checked(algorithm.search.genomes, 3, 1, 99).links["key"]
    assert len(set(target_of(links))) == 4  # the output, and a new node for each of the 3 first links
    assert len(set(source_of(links))) == 6  # the 3 inputs, and those nodes


@pytest.mark.parametrize(
    ("population", "neat", "least", "most"),
    [
        (150, {}, 7, 13),
        (200, {"species": 6, "threshold": 0.01, "stagnation": 8}, 4, 8),
        (200, {"species": 6, "threshold": 20, "elitism": 0}, 4, 8),
        (500, {"species": 30, "stagnation": 3, "protected_species": 0}, 21, 39),
        (60, {}, 3, 7),
        (100, {"species": 1}, 1, 1),
    ],
)
@pytest.mark.parametrize("score", [noise, tied])
def test_the_number_of_species_stays_near_its_target(population, neat, least, most, score):
    algorithm = begun(population=population, neat=neat)
    for _ in range(150):
        algorithm.tell(Evaluations(score(algorithm)))
        assert algorithm.species()["size"].sum() == population
        assert (least if algorithm.generation >= 20 else 1) <= len(algorithm.species()) <= most


def test_a_lowered_target_holds_from_the_next_generation():
    before = begun(population=200)
    for _ in range(40):
        before.tell(Evaluations(noise(before)))
    after = begun(population=200, neat={"species": 1})
    after.generation = before.generation
    after.restore(before.state())
    after.tell(Evaluations(noise(after)))
    assert len(after.species()) == 1


def remarks_over(generations, **settings):
    algorithm = begun(**settings)
    remarks = []
    for _ in range(generations):
        algorithm.tell(Evaluations(tied(algorithm)))
        remarks += algorithm.remarks
    return remarks


def test_extinction_is_remarked_on_with_its_setting():
    (remark,) = remarks_over(4, neat={"species": 0, "stagnation": 2, "protected_species": 0})
    assert "2 generations with no new record (neat.stagnation)" in remark.text
    assert remark.event == "every species died"


def test_a_species_for_every_genome_is_remarked_on_with_a_threshold_that_cures_it():
    (remark,) = remarks_over(1, neat={"species": 0, "threshold": 0})
    assert "40 genomes form 40 species" in remark.text
    suggested = float(re.search(r"about (\S+) apart", remark.text)[1])
    assert remarks_over(3, neat={"species": 0, "threshold": suggested}) == []


def test_default_settings_draw_no_remark():
    assert remarks_over(80) == []


def test_parsimony_holds_bloat_down():
    def genes(parsimony):
        algorithm = begun(neat={"parsimony": parsimony, "add_node": 0.3})
        for _ in range(1500):
            algorithm.tell(Evaluations(noise(algorithm)))
        return algorithm.search.genomes.spans["links"].mean()

    assert genes(0.002) < 130 < 400 < genes(0)


def test_neat_starts_sparse_when_there_are_many_inputs():
    plan = plan_of("survive-line", options={"origins": 5})
    algorithm = plan.algorithm()
    algorithm.begin(None)
    assert (len(plan.arena.inputs), set(algorithm.ask().spans["edges"])) == (91, {36})


@pytest.mark.parametrize(
    ("array", "field", "value"),
    [("spans", "node", 10**6), ("spans", "species", -1), ("nodes", "activation", 99), ("links", "key", 77 << 32)],
)
def test_forged_genomes_are_refused(array, field, value):
    algorithm = begun()
    state = algorithm.state()
    state[f"genomes.{array}"][field][0] = value
    with pytest.raises(DamagedError, match="genome"):
        algorithm.restore(state)


@pytest.mark.parametrize("game", ["xor", "double-pole", "double-pole-blind", "cartpole"])
def test_presets_solve_their_games(game):
    assert evolve.train(game, seed=1, settings={"stop.time": "5m"}).summary()["stop_reason"] == "solved"
