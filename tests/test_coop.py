"""Each rule on its own, in small painted areas."""

from pathlib import Path

import numpy as np
import pytest
from evolve_games.coop import areas, monsters, rules, world
from evolve_games.coop.world import HEALTH, OUT, X
from PIL import Image
from support import stepper_of

import evolve
from evolve.arenas.compiled.compiled_game import OBSERVE, STEP
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.champions.loading import open_game

UP, DOWN, LEFT, RIGHT, WAIT, STRIKE = range(6)
LETTERS = [letter for letter, _, _ in areas.LEGEND]


def paint(*lines):
    Image.fromarray(areas.PALETTE[[[LETTERS.index(letter) for letter in line] for line in lines]]).save("area.png")
    return "area.png"


class Scene:
    """An area as it is written: not mirrored, with every monster on its own pixel."""

    def __init__(self, *lines, **options):
        wanted = [
            [(x + 1, y + 1) for y, line in enumerate(lines) for x, c in enumerate(line) if c in group]
            for group in ("F", "LSVUK")
        ]
        arena = open_game("coop", {"options": {"areas": [paint(*lines)], "explore": 0} | options})
        consoles = (EpisodeStepper(arena.compiled(), arena.game, seed) for seed in range(9999))
        self.stepper = next(one for one in consoles if self._places(one.state) == wanted)
        self.state = self.stepper.state
        self.fire, self.water = self.state.players

    @staticmethod
    def _places(state):
        return [
            list(map(tuple, table[:, :2].tolist()))
            for table in (state.players[:1], state.monsters[: state.monster_count])
        ]

    def play(self, fire=WAIT, water=WAIT, ticks=1):
        until = self.state.tick + ticks
        while self.state.tick < until and not self.state.done:
            self.stepper.do(OBSERVE)
            self.stepper.outputs[:] = np.arange(6) == (fire, water)[self.state.seat]
            self.stepper.do(STEP)

    def shots(self, missile):
        return [shot for shot in self.state.shots[: self.state.shot_count].tolist() if shot[world.MISSILE] == missile]


def test_grass_is_cut_rocks_block_and_a_path_pays_its_own_player_once():
    scene = Scene('F".,o', "W   D")
    scene.play(RIGHT, ticks=5)
    assert (scene.fire[X], scene.state.cells[1, 2]) == (4, areas.FLOOR)
    scene.play(LEFT, ticks=2)
    assert scene.state.fitness == pytest.approx(rules.PATH_REWARD)


def test_the_partners_plate_opens_the_way_and_the_exit_needs_both_orbs_and_both_players():
    scene = Scene("FBfpD", "WqRwD", gate_ticks=3)
    scene.play(RIGHT, ticks=2)
    assert scene.fire[X] == 1
    scene.play(water=RIGHT)
    scene.play(water=LEFT, ticks=4)
    scene.play(RIGHT)
    assert scene.fire[X] == 1  # the walls have closed again
    scene.play(water=RIGHT)
    scene.play(RIGHT, ticks=6)
    assert (scene.fire[X], world.has_orb(scene.state, 0), scene.fire[OUT]) == (4, True, 0)
    scene.play(water=RIGHT, ticks=2)
    scene.play(RIGHT)
    assert (scene.fire[OUT], scene.state.done, scene.state.queries) == (1, False, 1)
    scene.play(water=RIGHT)
    assert (scene.state.done, scene.state.fitness) == (True, 2 * (5 + 10 + 10) + 30)


def test_a_log_sleeps_wakes_shoots_and_plants_grass():
    scene = Scene("F       L", "W########", "D########")
    scene.play(ticks=20)
    assert (scene.state.monsters[0, world.AWAKE], scene.state.shot_count) == (0, 0)
    scene.play(RIGHT, ticks=3)
    assert len(scene.shots(monsters.GREEN_ORB)) == 1
    scene.play(ticks=6)
    assert (scene.fire[HEALTH], scene.state.cells[1, 5]) == (5, areas.GRASS)


def test_a_skeleton_chases_hurts_and_dies_of_one_strike():
    scene = Scene("F   S", "#####", "W   D")
    scene.play(ticks=16)
    assert (scene.state.monsters[0, X], scene.fire[HEALTH]) == (2, 5)
    scene.play(STRIKE)
    assert scene.state.monster_count == 0


def test_a_wolf_follows_its_own_element_and_a_death_ends_the_episode():
    scene = Scene("F U      W", "#########D", patience=200)
    scene.play(ticks=199)
    assert (scene.fire[HEALTH], scene.water[HEALTH], scene.state.done) == (6, 0, True)


@pytest.mark.parametrize(("gap", "flames", "bombs", "skeletons"), [(1, 0, 8, 0), (5, 3, 0, 0), (10, 0, 0, 2)])
def test_the_dark_lord_picks_his_attack_by_range(gap, flames, bombs, skeletons):
    blank = " " * 14
    scene = Scene(blank, ("WF" + " " * gap + "K").ljust(14), blank[1:] + "D")
    while not (scene.state.shot_count or scene.state.monster_count > 1):
        scene.play()
    assert (len(scene.shots(monsters.FLAME)), len(scene.shots(monsters.BOMB))) == (flames, bombs)
    assert scene.state.monster_count == 1 + skeletons


def test_a_bomb_warns_before_it_hurts_and_winning_opens_the_teleporter():
    scene = Scene("    ", "W FK", "   D")
    while not scene.state.shot_count:
        scene.play()
    scene.stepper.do(OBSERVE)
    assert (scene.stepper.inputs[rules.DANGER_HERE], scene.stepper.inputs[rules.DANGER + LEFT]) == (1, 0)
    scene.play(ticks=3)
    assert (scene.fire[HEALTH], scene.water[HEALTH], world.door_open(scene.state)) == (4, 6, False)
    scene.state.monsters[0, HEALTH] = 1
    scene.play(STRIKE)
    assert (scene.state.lord_dead, world.door_open(scene.state)) == (True, True)


def test_patience_and_exploring():
    scene = Scene("F  ", "W D", patience=7)
    scene.play(ticks=99)
    assert scene.state.tick == 7
    stepper, actions = stepper_of("coop", explore=0.5), []
    stepper.outputs[:] = np.log([1, 1, 1, 1, 4, 2])
    for _ in range(4000):
        stepper.state.query = 0
        stepper.do(STEP)
        actions.append(stepper.state.players[0, world.ACTION])
    assert np.bincount(actions) / 4000 == pytest.approx([0.05] * 4 + [0.7, 0.1], abs=0.025)


def test_the_seed_varies_the_area_and_reward_paths_are_never_inputs():
    consoles = [stepper_of("coop-orbway", seed) for seed in range(40)]
    assert len({stepper.state.players.tobytes() + stepper.state.landmarks.tobytes() for stepper in consoles}) > 35
    for stepper in consoles:
        stepper.do(OBSERVE)
        seen, stepper.state.prizes[:] = stepper.inputs.tolist(), 3
        stepper.do(OBSERVE)
        assert stepper.inputs.tolist() == seen


def test_the_fight_is_real():
    hero, *others = (evolve.evaluate("coop", player=name) for name in ("hero", "no-dodge", "no-strike"))
    assert hero["success_rate"] > 0.5
    assert all(other["success_rate"] < 0.02 and other["metrics"]["areas_done"] > 2 for other in others)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_an_exported_area_trains_like_ours(mode):
    areas.save_picture("orbway", Path("ours.png"))
    image = Image.open("ours.png")
    (image.quantize(32) if mode == "P" else image.convert(mode)).save("mine.png")
    ours, mine = (
        evolve.train("coop", seed=1, generations=2, settings={"options.areas": area, "population": 30}).history()[-1]
        for area in ("orbway", "mine.png")
    )
    assert mine.mean == ours.mean > 0


def test_a_bad_map_is_reported_with_its_pixel():
    with pytest.raises(evolve.InputError, match="no pixel has the colour of a water start, #0000ff"):
        open_game("coop", {"options.areas": paint("F D")})
    image = Image.open(paint("F D", "W  "))
    image.putpixel((2, 1), (60, 200, 130))
    image.save("odd.png")
    with pytest.raises(evolve.InputError, match="x=2, y=1 has the unknown colour #3cc882"):
        open_game("coop", {"options.areas": "odd.png"})
