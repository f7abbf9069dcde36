"""Each rule on its own, with the test as the mouse and as the enemies."""

from pathlib import Path

import numpy as np
import pytest
from evolve_games.mouse import habits, rules, world
from evolve_games.mouse.rules import APPROACH, ATTACK, FLEE, WANDER
from evolve_games.mouse.world import FACE_X, FACE_Y, HEALTH, HURT, KIND, WAIT
from evolve_viewer import playing
from support import stepper_of, wait_for

import evolve
from evolve.arenas.compiled.compiled_game import OBSERVE, STEP
from evolve.game import HALF, X, Y, gap
from evolve.play import coach, scores


class Scene:
    """The mouse in the middle of the first room, facing east, with its enemy some way ahead and facing it."""

    def __init__(self, distance=20, seed=0, kind=world.MIMIC, **options):
        self.stepper = stepper_of("mouse", seed, **{"mice": ["person"], "knockback": 0, "max_ticks": 10**6} | options)
        self.state = self.stepper.state
        self.mouse, self.enemy, _ = self.state.bodies
        world.spawn(self.mouse, world.MOUSE, 400, 500)
        world.spawn(self.enemy, kind, 450 + distance + world.TRAITS[kind, world.SIZE] / 2, 500)
        self.mouse[[FACE_X, FACE_Y]], self.enemy[[FACE_X, FACE_Y]] = (1, 0), (-1, 0)

    def play(self, move=(0, 0), attack=0, interact=0, enemy=ATTACK, ticks=1):
        until = self.state.tick + ticks
        while self.state.tick < until and not self.state.done:
            self.stepper.do(OBSERVE)
            self.stepper.outputs[:] = np.arange(4) == enemy if self.state.seat else [*move, attack, interact]
            self.stepper.do(STEP)

    def clear_room(self):
        self.state.bodies[1:, HEALTH] = 0
        self.play()

    def go_on(self):
        self.clear_room()
        room, way = self.state.room, rules.mice.STEPS[world.ONWARD[self.state.room]]
        self.mouse[:2] = world.WIDTH / 2, world.HEIGHT / 2
        for _ in range(30):
            self.play(way, interact=1, ticks=int(self.state.room == room))


def test_the_rooms_hold_their_enemies_and_every_fifth_kill_brings_them_back_stronger():
    scene, met = Scene(), []
    for _ in range(5):
        met.append(
            [
                (world.NAMES[int(body[KIND])], body[HEALTH], 2 * body[HALF])
                for body in scene.state.bodies[1:]
                if body[HALF]
            ]
        )
        assert (scene.state.level, scene.state.kills) == [(1, 0), (1, 1), (1, 2), (1, 3), (2, 5)][len(met) - 1]
        scene.go_on() if len(met) < 5 else scene.play()
    mimic, spider = ("rock mimic", 20, 100), ("spider", 10, 100)
    assert met == [[mimic], [spider], [("lizard", 13, 150)], [spider, spider], [mimic]]
    assert scene.enemy[WAIT] == 13 - (6 + 1)


def test_a_door_opens_only_by_interacting_once_the_room_is_clear():
    scene = Scene()
    scene.mouse[X] = 1000
    scene.play((1, 0), interact=1, ticks=10)
    assert (scene.mouse[X], scene.state.messages[0, 0]) == (1150, world.LOCKED)
    scene.clear_room()
    scene.play((1, 0), ticks=10)
    assert scene.state.room == 0
    scene.play((1, 0), interact=1, ticks=4)
    assert (scene.state.room, scene.state.doors) == (1, 0)


@pytest.mark.parametrize(("kind", "wait", "speed", "defence"), [(1, 7, 5, 15), (2, 2, 18, 10), (3, 2, 13, 13)])
def test_each_creatures_wait_speed_and_defence(kind, wait, speed, defence):
    scene = Scene(kind=kind)
    scene.mouse[HEALTH] = scene.enemy[HEALTH] = 10**6
    scene.play(attack=1, ticks=6300)
    assert scene.state.hits_dealt / (6300 / wait) == pytest.approx(0.9, abs=0.025)
    assert scene.state.hits_taken / (6300 / 3) == pytest.approx(1 - defence / 100, abs=0.02)
    assert scene.state.fitness == 2 * scene.state.hits_dealt - scene.state.hits_taken
    assert (10**6 - scene.mouse[HEALTH], 10**6 - scene.enemy[HEALTH]) == (
        scene.state.hits_dealt,
        scene.state.hits_taken,
    )
    scene.play(enemy=FLEE)
    scene.play((-1, 0))
    assert gap(scene.mouse, scene.enemy) == 20 + 2 * speed + 35


def test_the_wait_is_at_least_one_tick():
    scene = Scene(kind=world.SPIDER)
    scene.state.level = 9
    scene.play()
    assert scene.enemy[WAIT] == 1


@pytest.mark.parametrize(
    ("distance", "aside", "facing", "hits"),
    [(49, 0, 1, True), (51, 0, 1, False), (20, 74, 1, True), (20, 76, 1, False), (20, 0, -1, False)],
)
def test_an_attack_is_a_box_of_50_ahead(distance, aside, facing, hits):
    scene = Scene(distance)
    scene.mouse[FACE_X], scene.enemy[Y] = facing, 500 + aside
    scene.play(attack=1, ticks=12)
    assert (scene.state.hits_taken > 0) == hits


@pytest.mark.parametrize(("action", "held"), [(ATTACK, 5), (APPROACH, 10), (FLEE, 5), (WANDER, 10)])
def test_an_action_is_held(action, held):
    scene, other = Scene(300), (action + 1) % 4
    scene.play(enemy=action)
    scene.play(enemy=other, ticks=held - 1)
    assert scene.enemy[world.ACTION] == action
    scene.play(enemy=other)
    assert scene.enemy[world.ACTION] == other


def test_a_hit_pushes_cheese_heals_and_a_person_has_three_lives():
    scene = Scene(knockback=30)
    while not scene.state.hits_dealt:
        scene.play()
    assert scene.mouse[X] == 370
    scene.clear_room()
    scene.mouse[HEALTH] = 5
    scene.play((1, 0), interact=1, ticks=6)
    assert scene.mouse[HEALTH] == 13
    scene = Scene()
    scene.play(ticks=400)
    assert (scene.state.deaths, scene.state.hits_dealt, scene.mouse[HEALTH], scene.enemy[X]) == (1, 20, 20, 450)
    for over in False, True:
        scene.mouse[HEALTH] = 0
        scene.play()
        assert scene.state.done == over


@pytest.mark.parametrize(
    ("distance", "facing", "hurt", "action"),
    [(501, -1, 0, WANDER), (499, -1, 0, APPROACH), (40, -1, 0, ATTACK), (40, 1, 0, APPROACH), (40, -1, 3, FLEE)],
)
def test_the_rules_baseline(distance, facing, hurt, action):
    scene, outputs = Scene(distance), np.zeros(4)
    scene.state.seat, scene.enemy[FACE_X], scene.enemy[HURT] = 1, facing, hurt
    rules.by_the_rules(scene.state, None, outputs)
    assert outputs.argmax() == action


@pytest.mark.parametrize("mice", [habits.MICE[:4], ["circler"]])
def test_rules_score_above_zero_hiding_does_not_and_the_champion_is_far_ahead(mice):
    scored = {
        player: evolve.evaluate("mouse", player=player, episodes=600, settings={"options.mice": mice})
        for player in ("rules", "hide", None)
    }
    assert scored["hide"]["high"] <= 0 < scored["rules"]["low"]
    assert scored[None]["mean"] > 1.5 * scored["rules"]["mean"]


def test_a_stand_in_does_what_the_person_was_seen_to_do():
    scene = Scene(300)
    scene.play(attack=1, ticks=200)
    assert scene.state.deeds[3, :, 2 * habits.STAND + 1].sum() == scene.state.deeds.sum() == 200
    chances = np.diff(habits.tables(tuple(scene.state.deeds.ravel()))[habits.MICE.index("stand-in")], prepend=0)
    assert chances[[0, 3], 1, 2 * habits.STAND + 1].min() > 0.99
    assert chances.sum(axis=2) == pytest.approx(1)


@pytest.mark.parametrize("algorithm", ["es", "neat"])
def test_a_coach_keeps_its_population_and_offers_only_a_better_network(algorithm, monkeypatch):
    monkeypatch.setattr(coach, "NICENESS", 0)
    monkeypatch.setattr(coach, "ROUND_SECONDS", 0.0001)  # one generation, however fast the machine is
    monkeypatch.setattr(coach.secrets, "randbits", lambda bits: 1)
    Path("mine.toml").write_text(f'game = "mouse"\nalgorithm = "{algorithm}"')
    champion = evolve.load("mouse").network
    idle = champion.with_parameters(np.zeros((1, len(champion.parameters)), np.float32))
    trainer = coach.Coach("mine.toml", {})
    assert trainer.improve(champion, {"max_ticks": 1}) is None  # nothing can be won in one tick
    generations = trainer.manager.algorithm.generation

    better = trainer.improve(idle, {"max_ticks": 600})  # only the first round's population can be this good so soon
    assert better is not None
    assert trainer.manager.arena.options.max_ticks == 600
    assert trainer.manager.algorithm.generation > generations > 0


def test_enemies_learn_in_play_keep_it_and_can_be_frozen_or_reset():
    def rivals(**choices):
        screen = playing.make_screen("mouse", None, {}, **choices)
        screen.partner.close()
        return screen.partner

    screen, champion = playing.make_screen("mouse", None, {}), evolve.load("mouse").network

    def learned():
        screen.match.tick({"space", "dw"[screen.match.state.tick // 9 % 2]})
        if screen.match.state.done:
            screen._new_match()
        return screen.partner.lessons

    wait_for(learned)
    screen.partner.close()
    assert not screen.partner.network.same_as(champion)
    assert rivals().network.same_as(screen.partner.network)
    assert rivals(adapt=False).network.same_as(champion)
    assert rivals().lessons == screen.partner.lessons
    assert rivals(afresh=True).network.same_as(champion)
    for _ in range(3):
        screen.match.state.bodies[0, HEALTH] = 0
        screen.match.tick(set())
    assert scores.personal_record("mouse", screen.arena.option_values)["games"] >= 1
