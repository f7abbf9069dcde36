from pathlib import Path

import numpy as np
import pytest
from evolve_games.battleship import rules
from evolve_games.battleship.rules import HIT, MISS, OPEN, STRIDE, SUNK, BattleshipOptions, cell_at
from evolve_viewer import plots
from hypothesis import given
from hypothesis import strategies as st
from support import stepper_of

import evolve
from evolve.arenas.compiled.compiled_game import OBSERVE, STEP
from evolve.champions.loading import open_game
from evolve.game import new_state
from evolve.play.duels import Series

OPTIONS = BattleshipOptions()


def view(state, cell):
    state, inputs = state.copy(), np.zeros(36, np.float32)
    state.query, state.asked[0] = 0, cell
    rules.observe(state, OPTIONS, inputs)
    return inputs.tolist()


def shoot(stepper, cell):
    """Answer this tick's queries with nothing, after making `cell` the best."""
    state, tick = stepper.state, stepper.state.tick
    state.scores[cell] = 1
    while state.tick == tick:
        stepper.outputs[0] = state.asked[state.query] == cell
        stepper.do(STEP)


@given(seed=st.integers(0, 2**31))
def test_the_fleet_is_straight_whole_and_on_the_board(seed):
    ships = stepper_of("battleship", seed).state.ships
    for ship, length in enumerate([5, 4, 3, 3, 2], 1):
        cells = np.flatnonzero(ships == ship)
        assert len(cells) == length
        assert set(np.diff(cells)) in ({1}, {STRIDE})
        assert set(cells) < set(OPTIONS.board)


@pytest.mark.parametrize("announce", ["ship", "sunk"])
def test_a_shot_is_a_miss_a_hit_or_a_sinking(announce):
    stepper = stepper_of("battleship", 1, announce=announce)
    state = stepper.state
    water, (first, second) = (
        next(cell for cell in OPTIONS.board if not state.ships[cell]),
        np.flatnonzero(state.ships == 5),
    )
    for cell in water, first, second:
        shoot(stepper, cell)
    assert state.marks[[water, first, second]].tolist() == [MISS, SUNK if announce == "ship" else HIT, SUNK]
    assert state.afloat == pytest.approx([0, 2, 1, 1] if announce == "ship" else [0.8, 1.6, 0.8, 0.8])
    assert (state.shots, state.shots_after_first_hit, state.sunk, state.done) == (3, 1, 1, False)
    for cell in np.flatnonzero((state.ships > 0) & (state.marks == OPEN)):
        shoot(stepper, cell)
    assert (state.done, state.success, state.fitness) == (True, True, -18)


def test_only_cells_whose_view_changed_need_asking_and_no_view_shows_a_ship():
    stepper, random = stepper_of("battleship", 2), np.random.default_rng(0)
    state = stepper.state
    views = {cell: view(state, cell) for cell in OPTIONS.board.tolist()}
    for cell in random.permutation(OPTIONS.board)[:40].tolist():
        shoot(stepper, cell)
        blind = state.copy()
        blind.ships[:] = 0
        now = {cell: view(blind, cell) for cell in views if state.marks[cell] == OPEN}
        assert {cell for cell in now if now[cell] != views[cell]} <= set(state.asked[: state.queries].tolist())
        stepper.do(OBSERVE)
        assert stepper.inputs.tolist() == now[state.asked[0]]
        views = now


def test_a_board_and_its_mirror_images_look_the_same():
    state, marks = new_state(rules.Battleship, 0), np.random.default_rng(0).choice([MISS, HIT, OPEN, OPEN], (9, 9))
    views = []
    for image in marks, marks.T, marks[::-1], marks[:, ::-1]:
        state.marks.reshape(STRIDE, STRIDE)[4:13, 4:13] = image
        views.append(view(state, cell_at(4, 4)))
    assert views == [views[0]] * 4
    assert 0 < sum(views[0]) < 32


def test_the_baselines_land_on_their_known_means():
    names = "random", "hunt", "parity", "density"
    random, hunt, parity, density = (
        -evolve.evaluate("battleship", player=name, episodes=10_000)["mean"] for name in names
    )
    assert random == pytest.approx(17 * 101 / 18, abs=0.2)
    assert 44.1 < density < 45 < parity < 63 < hunt < 67


def test_a_fleet_that_cannot_fit_is_refused():
    with pytest.raises(evolve.InputError, match="too large for a board of size 5"):
        open_game("battleship", {"options.size": 5})


def test_plot_shows_the_distribution_of_shots():
    run = evolve.train("battleship-mini", generations=2, settings={"population": 8, "validation_episodes": 16})
    assert "shots_after_first_hit: mean" in plots.plot([run], Path("a.svg"), "generations").read_text()


def play_with_habits(duel, random):
    """A script that hides its fleet in the top rows, and shoots as well as the champion, but always alike."""
    for row in random.permutation(5):
        duel.cursor = cell_at(row, random.integers(3))
        duel.press("space")
    board, inputs = duel.theirs, np.zeros(36, np.float32)
    while not duel.done:
        for query in range(board.queries):
            board.query = query
            rules.observe(board, OPTIONS, inputs)
            rules.answer(board, OPTIONS, duel.opponent.think(inputs))
        duel.cursor = int(OPTIONS.board[board.scores[OPTIONS.board].argmax()])
        duel.press("space")


def test_the_champions_side_learns_a_persons_habits_and_keeps_them(monkeypatch, tmp_path):
    arena, champion, losses = open_game("battleship"), evolve.load("battleship").network, []
    for seed in range(3):
        monkeypatch.setenv("EVOLVE_DATA", str(tmp_path / str(seed)))
        random = np.random.default_rng(seed)
        for game in range(60):
            series = Series(arena, champion, seed=100 * seed + game)  # as if the program had been started again
            play_with_habits(series.duel, random)
            series.settle()
            losses.append(not series.duel.won)
    first, last = (np.reshape(losses, (3, 60))[:, games].mean() for games in (slice(10), slice(50, 60)))
    print(f"Lost {first:.0%} of games 1-10, and {last:.0%} of games 51-60.")
    assert last > first
