import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import stepper_of

from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.champions.loading import open_game

SEEDS = np.arange(100)


def rows(state):
    return np.roll(state.centres, -state.top)


@given(seed=st.integers(0, 2**63 - 1), drift=st.integers(0, 2))
def test_the_corridor_scrolls_and_narrows_and_the_ball_dies_on_first_touch(seed, drift):
    stepper = stepper_of("survive-line", seed)
    state, x = stepper.state, 200
    assert np.abs(np.diff(rows(state))).max() <= 1.0001
    while not state.done:
        before, move = rows(state), drift if state.tick % 40 == 0 else 1
        stepper.outputs[:] = np.arange(3) == move
        stepper.do(STEP)
        x, now = x + 2 * (move - 1), rows(state)
        assert np.array_equal(now[1:], before[:-1])
        assert abs(now[0] - now[1]) <= 1.0001
        assert (state.x, state.shrink) == (x, min(100, state.tick // 30))
        assert 50 <= state.amplitude <= 50 + state.shrink / 2
        assert state.done == (np.abs(now[538:562] - x).max() + 12 >= 150 - state.shrink)


def test_fitness_is_ticks_survived_with_a_penalty_and_a_bonus():
    stepper = stepper_of("survive-line")
    stepper.outputs[:] = 1, 0, 0
    while not stepper.do(STEP):
        pass
    stepper.do(FINISH)
    assert stepper.state.fitness == stepper.state.tick - 1 - 20
    plain, paid = (
        open_game("survive-line", {"options.centre_bonus": bonus}).play("centre", SEEDS[:3], True) for bonus in (0, 2)
    )
    assert (plain.fitness == 20_200).all()
    assert (plain.metrics["score"] == 101).all()
    assert ((paid.fitness > 2 * 20_200) & (paid.fitness <= 3 * 20_200)).all()


@pytest.mark.parametrize(
    ("options", "inputs", "lines"),
    [({}, 19, 9), ({"origins": 5}, 91, 45), ({"vision": "point"}, 3, 1), ({"vision": "vote", "origins": 5}, 3, 45)],
)
def test_vision_lines_end_on_the_walls(options, inputs, lines):
    arena = open_game("survive-line", {"options": options})
    replay = arena.replay("centre", 5)
    replay.advance(900)
    sights = [
        sight for query in replay.queries for sight in replay.look.vision(query.state, arena.options, query.inputs)
    ]
    assert (len(arena.inputs), len(sights)) == (inputs, 2 * lines)
    state = replay.queries[0].state
    for _, (x, y), _ in sights:
        assert abs(x - rows(state)[y]) == pytest.approx(150 - state.shrink, abs=0.01)


def test_the_commonest_answer_wins_the_vote():
    stepper = stepper_of("survive-line-thesis-20")
    for query in range(45):
        stepper.do(OBSERVE)
        assert (stepper.state.tick, stepper.inputs[1]) == (0, 200)
        stepper.outputs[:] = np.arange(3) == (2 if query < 17 else query % 2)
        stepper.do(STEP)
    assert (stepper.state.tick, stepper.state.x) == (1, 205)


def test_the_baselines_and_the_hard_preset():
    easy, hard = open_game("survive-line"), open_game("survive-line-hard")
    assert (
        2000
        < np.percentile(easy.play("still", SEEDS).ticks, 10)
        < np.percentile(easy.play("still", SEEDS).ticks, 90)
        < 2450
    )
    assert not hard.play("centre", SEEDS).success.any()
    assert hard.play("look-ahead", SEEDS).success.all()
    assert easy.play(easy.random_networks(3000), SEEDS[:1]).success.sum() > 10
    assert not hard.play(hard.random_networks(3000), SEEDS[:1]).success.any()
