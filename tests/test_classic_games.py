"""The classic tasks, against Gymnasium and against independent arithmetic."""

import math

import gymnasium
import numpy as np
import pytest
from support import stepper_of

import evolve
from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.champions.loading import arena_for, open_game


@pytest.mark.parametrize(
    ("name", "their_name", "fields"),
    [
        ("cartpole", "CartPole-v1", ["x", "speed", "angle", "spin"]),
        ("pendulum", "Pendulum-v1", ["angle", "spin"]),
        ("acrobot", "Acrobot-v1", ["shoulder", "elbow", "shoulder_spin", "elbow_spin"]),
        ("mountain-car", "MountainCar-v0", ["x", "speed"]),
    ],
)
def test_each_step_is_gymnasiums(name, their_name, fields):
    env, endings, starts = gymnasium.make(their_name), set(), []
    for seed in range(12):
        stepper, done = stepper_of(name, seed), False
        env.reset(seed=seed)
        env.action_space.seed(seed)
        starts.append([env.unwrapped.state, [stepper.state[field] for field in fields]])
        while not done:
            env.unwrapped.state = np.array([stepper.state[field] for field in fields], np.float64)
            action = env.action_space.sample()
            if seed % 2 and name != "pendulum":  # push with the last speed, which reaches the goals and the walls
                action = (env.action_space.n - 1) * int(env.unwrapped.state[-1] > 0)
            observation, reward, terminated, truncated, _ = env.step(action)
            stepper.outputs[:] = action if name == "pendulum" else np.arange(len(stepper.outputs)) == action
            done = stepper.do(STEP)
            stepper.do(OBSERVE)
            assert stepper.inputs == pytest.approx(observation, rel=1e-5, abs=3e-6)
            assert stepper.state.reward == pytest.approx(reward, rel=1e-5, abs=1e-6)
            assert done == (terminated or truncated)
        endings.add(terminated)
    assert (True in endings) == (name != "pendulum")
    theirs, ours = np.ptp(starts, axis=0)
    assert ours == pytest.approx(theirs, rel=0.5)


def two_poles(state, force):
    """Wieland's system, solved as three linear equations for the three accelerations."""
    angles, spins, masses, halves = state[1:3], state[4:6], np.array([0.1, 0.01]), np.array([0.5, 0.05])
    matrix = np.diag([1 + masses.sum(), *(4 / 3 * masses * halves**2)])
    matrix[0, 1:] = matrix[1:, 0] = masses * halves * np.cos(angles)
    on_cart = force + (masses * halves * spins**2 * np.sin(angles)).sum()
    on_poles = masses * 9.8 * halves * np.sin(angles) - 2e-6 * spins
    return np.concatenate([state[3:], np.linalg.solve(matrix, [on_cart, *on_poles])])


def test_the_double_pole_follows_an_independent_integration():
    fields, random, ticks = (
        ["x", "long_angle", "short_angle", "speed", "long_spin", "short_spin"],
        np.random.default_rng(0),
        0,
    )
    for angle in 1, 4, -2:
        stepper, state, done = (
            stepper_of("double-pole", start_angle=angle),
            np.array([0, math.radians(angle), 0, 0, 0, 0]),
            False,
        )
        while not done:
            stepper.outputs[0] = force = float(np.float32(random.uniform(-3, 3)))
            for _ in range(2):
                a = two_poles(state, force)
                b = two_poles(state + 0.005 * a, force)
                c = two_poles(state + 0.005 * b, force)
                state = state + 0.01 / 6 * (a + 2 * b + 2 * c + two_poles(state + 0.01 * c, force))
            done, ticks = stepper.do(STEP), ticks + 1
            assert [stepper.state[field] for field in fields] == pytest.approx(state, rel=1e-9, abs=1e-12)
            assert done == (abs(state[0]) > 2.4 or abs(state[1:3]).max() > math.radians(36))
    assert ticks > 40


def test_the_blind_fitness_and_its_grid_of_starts():
    stepper, unrest = stepper_of("double-pole-blind", start_angle=0), []
    state = stepper.state
    state.speed = 0.01
    while not stepper.do(STEP):
        unrest.append(abs(state.x) + abs(state.speed))
    stepper.do(FINISH)
    assert state.fitness == pytest.approx(0.1 + 0.9 * 0.75 / (sum(unrest[-99:]) + state.x + state.speed))
    falling = stepper_of("double-pole-blind")
    while not falling.do(STEP):
        pass
    falling.do(FINISH)
    assert falling.state.fitness == pytest.approx(0.1 * falling.state.tick / 1000)
    arena = open_game("double-pole-blind", {"options.start": "grid"})
    states = [EpisodeStepper(arena.compiled(), arena.game, seed).state for seed in range(625)]
    starts = {(one.x, one.speed, math.degrees(one.long_angle), math.degrees(one.long_spin)) for one in states}
    assert len(starts) == 625
    assert max(starts) == pytest.approx(0.9 * np.array([2.16, 1.35, 3.6, 8.6]))


@pytest.mark.parametrize(
    ("answers", "solved"), [([0, 1, 1, 0], True), ([0.4, 0.6, 0.9, 0.1], True), ([0, 1, 1, 0.5], False)]
)
def test_xor(answers, solved):
    stepper, cases = stepper_of("xor"), []
    for answer in answers:
        stepper.do(OBSERVE)
        cases.append(stepper.inputs.tolist())
        stepper.outputs[0] = answer
        stepper.do(STEP)
    stepper.do(FINISH)
    assert cases == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert stepper.state.fitness == pytest.approx((4 - np.abs(np.subtract(answers, [0, 1, 1, 0])).sum()) ** 2)
    assert (stepper.state.done, stepper.state.success) == (True, solved)


def test_the_blind_task_is_solved_only_at_its_pass_mark():
    champion = evolve.load("double-pole-blind")
    starts = int(champion.info.metrics["generalization"])
    verdicts = [
        arena_for(champion, {"options.pass_mark": mark}).test(champion.network) for mark in (starts, starts + 1)
    ]
    assert [verdict.solved for verdict in verdicts] == [True, False]
