import numpy as np
import pytest
from support import ODD, plan_of, their_network

from evolve.algorithms.base import Evaluations
from evolve.arenas.statistics import generation_stats
from evolve.backends.local.thread_tuner import ThreadTuner
from evolve.interop.objects import to_config, to_genome
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS
from evolve.network.networks import join
from evolve.network.single_policy import Policy, pack_lanes

SEEDS = np.arange(5)
WILD = {"activation": "random", "activations": ACTIVATIONS, "aggregation": "random", "aggregations": AGGREGATIONS}
WILD |= {"output_activation": "same", "add_node": 0.5, "species": 20, "survival": 0.6}


def evolved(target, generations=12, **settings):
    plan = plan_of(target, seed=1, population=70, **settings)
    algorithm = plan.algorithm(plan.first_scaling())
    algorithm.begin(None)
    for _ in range(generations):
        algorithm.tell(Evaluations(generation_stats(plan.arena.play(algorithm.ask(), SEEDS[:2])).fitness))
    return plan.arena, algorithm.ask()


@pytest.mark.parametrize("target", ["cartpole", "pendulum", ODD])
@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("breeding", [{"neat": WILD}, {"algorithm": "mutation"}])
def test_a_score_depends_on_the_genome_and_the_seed_alone(target, recurrent, breeding):
    arena, networks = evolved(target, network={"recurrent": recurrent}, **breeding)
    together = arena.play(networks, SEEDS)
    assert len(np.unique(together.fitness)) > 5
    singles = [networks.single(index) for index in range(networks.size)]
    alone = [[arena.play(single, SEEDS[at : at + 1]).fitness[0, 0] for at in range(len(SEEDS))] for single in singles]
    assert np.array_equal(together.fitness, alone)
    for workers in 1, 5:
        shuffled = plan_of(target, workers).arena.play(join(singles[::-1]), SEEDS[::-1].copy())
        assert np.array_equal(together.fitness, shuffled.fitness[::-1, ::-1])
        assert np.array_equal(together.ticks, shuffled.ticks[::-1, ::-1])
    replay = arena.replay(networks, 3)
    for tick in 1, 2, 7, arena.options.max_ticks:
        replay.advance(tick)
    assert np.array_equal(replay.states.fitness, together.fitness[:, 3])


@pytest.mark.parametrize("settings", [{"neat": WILD | {"aggregation": "sum"}}, {"network.hidden": [19, 8, 3]}])
def test_a_lone_network_is_folded_and_computes_the_same_bits_as_in_company(settings):
    algorithm, lanes = "neat" if "neat" in settings else "es", []
    _, networks = evolved("cartpole", 25, algorithm=algorithm, **{"network.recurrent": True}, **settings)
    for index in range(networks.size):
        lone, paired = Policy(networks, index), Policy(networks, index)
        pack_lanes(paired._tile, networks, np.array([index, 0]))
        for inputs in np.random.default_rng(index).standard_normal((3, 4)):
            assert lone.respond(inputs) == paired.respond(inputs)
            assert np.array_equal(lone.values(), paired.values())
        lanes.append(lone._tile.slots["lane"].max())
    assert max(lanes) >= 2


def test_each_seat_has_its_own_memory_which_is_cleared_for_each_episode():
    arena, networks = evolved(ODD, 3, algorithm="mutation", network={"recurrent": True}, options={"ragged": False})
    scores = arena.play(networks, SEEDS).fitness
    for index in range(0, networks.size, 7):
        brains = Policy(networks, index), Policy(networks, index)
        answers = [
            brains[seat].activate([1 - 2 * seat, tick % 5 / 5])[0] * (1 + seat) for tick in range(12) for seat in (0, 1)
        ]
        assert scores[index] == pytest.approx([sum(map(float, answers))] * len(SEEDS), rel=1e-9)


@pytest.mark.parametrize("recurrent", [False, True])
def test_evolved_genomes_give_the_outputs_that_neat_python_does(recurrent):
    neat = {"activation": "random", "activations": ["neat_sigmoid", "neat_tanh", "relu", "tanh"], "add_node": 0.4}
    neat |= {"delay": "all", "map_outputs": not recurrent, "weight": {"stdev": 0.5}}
    arena, networks = evolved("pendulum", 30, neat=neat, network={"recurrent": recurrent})
    assert networks.spans["nodes"].max() > 4
    for index in range(networks.size):
        network = networks.single(index)
        theirs, replay = (
            their_network(to_genome(network, recurrent), to_config(network, recurrent)),
            arena.replay(network, 0),
        )
        for tick in range(1, 7):
            replay.advance(tick)
            (query,) = replay.queries
            assert query.outputs == pytest.approx(theirs.activate(query.inputs.tolist()), rel=1e-4, abs=1e-4)


def test_no_input_makes_an_output_that_is_not_finite():
    _, networks = evolved("cartpole", 25, neat=WILD, network={"recurrent": True})
    for index in range(networks.size):
        policy = Policy(networks, index)
        for inputs in [np.inf, -np.inf, np.nan, 0], [3e38] * 4, [0] * 4:
            assert np.isfinite(policy.activate(inputs)).all()


@pytest.mark.parametrize(("work", "waking", "best"), [(4e-4, 3e-4, 1), (4e-3, 2.5e-4, 4), (0.1, 1e-6, 64), (1, 1, 64)])
def test_recurring_work_finds_the_number_of_threads_that_suits_it(work, waking, best):
    staffing, counts = ThreadTuner(64), []
    for _ in range(3000):
        counts.append(staffing.count)
        staffing.note(work, work / staffing.count + waking * (staffing.count - 1))
    assert counts[-1000:].count(best) > 970
