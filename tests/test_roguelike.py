"""The worlds' rules over many seeds, each rule of play on its own, and the Director."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from evolve_games.roguelike import director, enemies, rules, world
from evolve_games.roguelike.world import HEALTH, MIDDLE, NO_ROOM, RUBBLE, STANCE, STUN, Quest
from support import stepper_of

import evolve
from evolve.arenas.compiled.compiled_game import OBSERVE, STEP, make_block, start_states
from evolve.champions.loading import open_game
from evolve.game import HALF, X, Y, gap, new_state
from evolve.game.state import state_dtype

ODD_SEEDS = [0, -1, -(2**63), 2**63 - 1, 2**31 - 1, 2**31, 2**32]


@cache
def worlds():
    compiled, seeds = open_game("roguelike").compiled(), np.array([*ODD_SEEDS, *range(1, 10_001)])
    return start_states(compiled, make_block(compiled), seeds).view(state_dtype(Quest)).view(np.recarray)


def spread_out(reached, passable):
    """All that can be reached, in a batch of grids."""
    while True:
        padded = np.pad(reached, ((0, 0), (1, 1), (1, 1)))
        more = passable & (
            reached | padded[:, 2:, 1:-1] | padded[:, :-2, 1:-1] | padded[:, 1:-1, 2:] | padded[:, 1:-1, :-2]
        )
        if (more == reached).all():
            return reached
        reached = more


def test_the_generator_is_park_and_millers():
    state = new_state(Quest, 0)
    state.lehmer = 1
    for _ in range(10_000):
        world.roll(state, 2)
    assert state.lehmer == 1043618065


def test_the_shape_of_every_world():
    rooms = worlds().layout != NO_ROOM
    assert rooms[:, MIDDLE].all()
    assert (rooms.sum(axis=(1, 2)) - 11).min() == 50
    for side in rooms[:, MIDDLE - 1 :: -1], rooms[:, MIDDLE + 1 :]:
        heights = side.sum(axis=1)
        assert (side == (np.arange(5)[:, None] < heights[:, None])).all()
        assert heights.sum(axis=1).max() == 35
        changes = np.diff(heights, prepend=0)[heights.cumsum(axis=1) < 35]
        assert set(changes.tolist()) == {-1, 0, 1, 2}
    assert len({grid.tobytes() for grid in worlds().layout}) == len(worlds())


def test_the_enemies_of_every_world():
    held, sizes = worlds().group >= 0, (worlds().healths > 0).sum(axis=2)
    assert (held.sum(axis=(1, 2)) == 15).all()
    assert (worlds().layout[held] != NO_ROOM).all()
    assert not (held[:, 1:] & held[:, :-1]).any() and not (held[:, :, 1:] & held[:, :, :-1]).any()
    _, rows, columns = held.nonzero()
    assert (columns + abs(rows - MIDDLE)).min() == 3
    assert set(sizes.ravel().tolist()) == {1, 2, 3, 4, 5}
    assert (sizes.sum(axis=1) == worlds().enemies).all()


def test_the_layouts_of_every_world():
    layout = worlds().layout
    assert not layout[:, MIDDLE, [0, -1]].any()
    drawn, padded = layout != NO_ROOM, np.pad(layout, ((0, 0), (1, 0), (1, 0)))
    drawn[:, MIDDLE, [0, -1]] = False
    beside = (padded[:, :-1, 1:] == RUBBLE) | (padded[:, 1:, :-1] == RUBBLE)
    usual = layout[drawn & ~beside]
    assert np.bincount(usual) / len(usual) == pytest.approx([4 / 9] + [1 / 9] * 5, abs=0.003)
    assert (layout[drawn & beside] == RUBBLE).mean() == pytest.approx(3 / 8, abs=0.005)


def test_every_room_and_the_exit_can_be_reached():
    rooms = worlds().layout != NO_ROOM
    entrance = np.zeros_like(rooms)
    entrance[:, MIDDLE, 0] = True
    assert (spread_out(entrance, rooms) == rooms).all()
    floors = open_game("roguelike").options.rooms[:, 0b1111] == 0
    door = np.zeros_like(floors)
    door[:, world.ROWS // 2, 0] = True
    assert (spread_out(door, floors) == floors).all()
    for state in worlds()[:20]:
        for row, column in np.argwhere(state.layout != NO_ROOM):
            beside = np.pad(state.layout != NO_ROOM, 1)[
                [row + 1, row + 2, row + 1, row], [column + 2, column + 1, column, column + 1]
            ]
            assert world.doors(state, row, column) == beside @ [1, 2, 4, 8] | (row == MIDDLE)


def test_a_world_prints_as_text_for_any_seed():
    def printed(*words):
        command = [sys.executable, "-m", "evolve_games.roguelike", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.rstrip("\n")

    assert printed(-1) == printed(2**200 - 1) == world.as_text(worlds()[1]).rstrip("\n")
    assert printed(0).count("*") == worlds()[0].enemies


class Scene:
    """The empty entrance, with one enemy some way east of the player."""

    def __init__(self, distance=500, health=1.0, seed=0, **options):
        self.stepper = stepper_of("roguelike", seed, **{"director": False} | options)
        self.state = self.stepper.state
        self.player, self.enemy = self.state.bodies[:2]
        self.enemy[[X, Y, HALF, HEALTH]] = self.player[X] + 30 + distance, self.player[Y], 16, health
        self.state.group[MIDDLE, 0] = 0

    def play(self, move=(0, 0), aim=(0, 0), ticks=1):
        for _ in range(ticks):
            self.stepper.outputs[:] = *move, *aim
            self.stepper.do(STEP)

    def leave_level(self):
        self.state.column, self.player[[X, Y]] = 10, (world.WIDTH - 1, world.HEIGHT / 2)
        self.play((1, 0))


@pytest.mark.parametrize(
    ("health", "distance", "stance", "moved"),
    [
        (0.6, 199, enemies.ATTACK, -5.5),
        (0.6, 201, enemies.IDLE, 0),
        (0.5, 299, enemies.FOLLOW, -5.5),
        (0.25, 98, enemies.FOLLOW, 2),
        (0.4, 301, enemies.IDLE, 0),
        (0.2, 299, enemies.FLEE, 5.5),
        (0.2, 301, enemies.IDLE, 0),
    ],
)
def test_an_enemys_stance(health, distance, stance, moved):
    scene = Scene(distance, health)
    scene.play()
    assert (scene.enemy[STANCE], gap(scene.enemy, scene.player)) == (stance, pytest.approx(distance + moved))


def test_an_idle_enemy_takes_the_odd_step():
    scene, places = Scene(), []
    for _ in range(600):
        scene.play()
        places.append(scene.enemy[X])
    assert 0.03 < np.count_nonzero(np.diff(places)) / 600 < 0.3


def test_an_attack_is_aimed_and_five_kill():
    for distance, aim, hit in (44, (1, 0), True), (44, (1, 1), True), (44, (0, 1), False), (46, (1, 0), False):
        scene = Scene(distance)
        scene.play(aim=aim)
        assert scene.enemy[HEALTH] == pytest.approx(0.8 if hit else 1)
    scene = Scene()
    for blow in range(5):
        assert scene.state.kills == 0
        scene.enemy[[X, Y]] = scene.player[X] + 50, scene.player[Y]
        scene.play(aim=(1, 0), ticks=rules.SWING_TICKS)
        assert blow == 4 or gap(scene.enemy, scene.player) == 20 + 4 * 14
    assert (scene.state.kills, scene.enemy[HALF], scene.state.healths[0, 0]) == (1, 0, 0)
    assert scene.state.fitness == pytest.approx(scene.state.progress + 0.01)


def test_contact_hurts_repels_and_shields():
    scene = Scene(3)
    scene.state.modifiers[world.ENEMY_DAMAGE] = 1.5
    scene.play()
    assert (scene.player[HEALTH], scene.enemy[STUN]) == (85, enemies.STUN_TICKS)
    for _ in range(enemies.SHIELD_TICKS):
        assert scene.player[HEALTH] == 85
        scene.enemy[[X, STUN]] = scene.player[X] + 30, 0
        scene.play()
    assert scene.player[HEALTH] == 70
    scene.play(ticks=300)
    assert scene.state.done and scene.player[HEALTH] <= 0


def test_an_item_heals_and_rays_see_walls_doors_and_enemies():
    scene = Scene(70)
    scene.stepper.do(OBSERVE)
    seen = dict(zip(rules.INPUTS, scene.stepper.inputs.tolist(), strict=True))
    assert (seen["wall W"], seen["wall N"], seen["wall E"]) == pytest.approx((1 - 48 / 240, 1 - 216 / 240, 0))
    assert (seen["enemy E"], seen["enemy W"]) == pytest.approx((1 - 68 / 240, 0))
    scene.state.potion[:], scene.player[HEALTH] = scene.player[:3], 40
    scene.play(ticks=2)
    assert scene.player[HEALTH] == 65


def test_the_exit_leads_to_a_world_that_depends_on_the_seed_alone_and_time_runs_out():
    hasty, slow = Scene(level_seconds=2), Scene(director=True)
    slow.play((1, 1), ticks=50)
    for scene in hasty, slow:
        scene.leave_level()
        assert (scene.state.levels, scene.state.success, int(scene.state.fitness)) == (1, True, 1)
    assert world.as_text(hasty.state) == world.as_text(slow.state) != world.as_text(worlds()[0])
    hasty.play(ticks=59)
    assert not hasty.state.done
    hasty.play()
    assert hasty.state.done


def mood_shares(health=100, left=1.0, draws=6000):
    scene, moods = Scene(director=True), []
    scene.enemy[HALF], scene.player[HEALTH] = 0, health
    for _ in range(draws):
        scene.state.tick, scene.state.clock, scene.state.enemies_left = 449, 0, left * scene.state.enemies
        scene.play()
        moods.append(scene.state.mood)
    return np.bincount(moods, minlength=6) / draws


def test_the_moods_follow_the_players_fortunes():
    usual, hurt, winning = mood_shares(), mood_shares(health=30), mood_shares(left=0.4)
    assert usual == pytest.approx([0.04, 0.1, 0.7, 0.1, 0.04, 0.02], abs=0.02)
    assert hurt[:2].sum() > 0.6 and hurt[3:].sum() < 0.03
    assert winning[3:].sum() > 0.6 and winning[:2].sum() < 0.03


@pytest.mark.parametrize("directed", [True, False])
def test_a_mood_is_drawn_every_15_seconds_unless_the_director_is_off(directed):
    scene, moods = Scene(director=directed), []
    scene.enemy[HALF], scene.player[HEALTH] = 0, 50
    for _ in range(4500):
        scene.play()
        moods.append(scene.state.mood)
    assert set((np.diff(moods).nonzero()[0] + 2) % 450) == ({0} if directed else set())


@pytest.mark.parametrize(
    ("health", "mood", "seconds", "factor"),
    [
        (100, 2, 0, 1),
        (62.5, 2, 0, 2 / 3),
        (25, 2, 0, 1),
        (10, 2, 0, 1.32),
        (100, 0, 0, 0.8),
        (100, 5, 0, 2),
        (100, 2, 150, 1.25),
    ],
)
def test_the_speed_curve(health, mood, seconds, factor):
    scene = Scene(100, director=True)
    scene.player[HEALTH], scene.state.mood, scene.state.clock = health, mood, 30 * seconds
    scene.play()
    assert 100 - gap(scene.enemy, scene.player) == pytest.approx(enemies.SPEED * factor, rel=1e-3)


def test_the_mood_scales_range_and_sets_the_chance_of_an_item():
    scene = Scene(390, director=True)
    scene.state.mood = director.MOODS.index("bloodlust")
    scene.play()
    assert scene.enemy[STANCE] == enemies.ATTACK
    for mood, chance in enumerate(director.ITEM_CHANCES):
        found = 0
        for _ in range(1000):
            scene.state.tick, scene.state.mood, scene.state.column = 0, mood, 0
            scene.state.visited[MIDDLE, 1], scene.player[X] = world.UNSEEN, world.WIDTH - 1
            scene.play((1, 0))
            found += scene.state.potion[HALF] > 0
        assert found / 1000 == pytest.approx(chance, abs=0.04)


def test_between_levels_the_director_adjusts_for_good_and_heals():
    strong, weak, undirected = Scene(director=True), Scene(director=True), Scene()
    for scene in weak, undirected:
        scene.player[HEALTH], scene.state.wounds = 40, 60
    for scene in strong, weak, undirected:
        scene.leave_level()
    assert (strong.state.modifiers[:4] > weak.state.modifiers[:4]).all()
    assert strong.state.modifiers[world.PLAYER_DAMAGE] < 1 < weak.state.modifiers[world.PLAYER_DAMAGE]
    assert (weak.player[HEALTH], undirected.player[HEALTH], set(undirected.state.modifiers)) == (70, 40, {1})


def test_the_champion_finishes_level_one_and_outlasts_rush():
    champion, rush = (evolve.evaluate("roguelike", player=player, episodes=100) for player in (None, "rush"))
    assert champion["success_rate"] >= 0.9 and rush["success_rate"] >= 0.9
    assert champion["metrics"]["levels"] > rush["metrics"]["levels"]
