"""Whether the enemies of `play mouse` learn a player's habits. Usage: adaptation.py [charger|turtle|dancer]...

Scripted players press keys in the real screen, in real time. They are programs that share no code with the game's
own mice. The enemies that are in play half way through the last minute then meet each again, on many more games.
"""

import os
import random
import sys
import tempfile
import time

import numpy as np
import pygame
from common import heading, machine, row
from evolve_games._common.topdown import WASD, nearest
from evolve_games.mouse import mice, world
from evolve_viewer import playing

from evolve.game import bearing, eight_way
from evolve.play.personal_game import RivalMatch

FRAME = 1 / 60  # seconds
MINUTE = 1800  # ticks
MINUTES = 5
TRIAL_MINUTES = 60
REACTION_TICKS = 3


def charger(distance, tick):
    """Runs straight in, swinging. The result is its speed towards the enemy and to the side, and whether it attacks."""
    return 1, 0, distance < 120


def dancer(distance, tick):
    """Keeps its distance, and darts in for a blow once a second."""
    if tick % 30 < 6:
        return 1, 0, True
    if distance < 150:
        return -1, 0.5, False
    return 0, 0, False


def turtle(distance, tick):
    """Waits for the enemy to come, and then turns to it and swings."""
    return int(distance < 100 and tick % 15 < 3), 0, distance < 200


HABITS = {"charger": charger, "dancer": dancer, "turtle": turtle}


class Hands:
    """Turns a habit into held keys, with a delay and some slips."""

    def __init__(self, habit):
        self.habit = habit
        self.keys = set()
        self.chance = random.Random(0)

    def press(self, state):
        if state.tick % REACTION_TICKS == 0:
            way, self.keys = self.intention(state)
            dx, dy = eight_way(*way) if self.chance.random() > 0.15 else self.chance.choices([-1, 0, 1], k=2)
            self.keys |= {key for key, held in zip(WASD, (dx > 0, dy > 0, dx < 0, dy < 0), strict=True) if held}
        return self.keys

    def intention(self, state):
        """Return the direction to move in, and the other keys to hold. With no enemy left, run to the next door."""
        enemy, distance = nearest(state.bodies)
        mouse = state.bodies[0]
        if not enemy:
            side = world.ONWARD[state.room]
            beyond_door = np.add(mice.door_at(side), np.multiply(mice.STEPS[side], 100))
            return beyond_door - mouse[:2], {"left shift"}
        dx, dy = bearing(mouse, state.bodies[enemy])
        ahead, aside, attacks = self.habit(distance, state.tick)
        way = (ahead * dx - aside * dy, ahead * dy + aside * dx)
        return way, {"space"} if attacks else set()


def play_live(habit):
    """Play in real time. Return the enemies of the last minute, their lessons, and each frame's seconds of work."""
    screen = playing.make_screen("mouse", None, {}, afresh=True)
    hands = Hands(habit)
    frames = []
    surface = pygame.Surface((1200, 760))
    began = time.perf_counter()
    while time.perf_counter() < began + 60 * MINUTES - 30:
        frame_began = time.perf_counter()
        if screen.match.state.done:
            screen.handle(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_RETURN))
        screen.waiting = False
        screen.held = hands.press(screen.match.state)
        screen.update(FRAME)
        screen.draw(surface)
        frames.append(time.perf_counter() - frame_began)
        time.sleep(max(0, began + len(frames) * FRAME - time.perf_counter()))
    screen.partner.close()
    return screen.partner.network, screen.partner.lessons, np.array(frames[10:]) * 1000


def trial(habit, network):
    """The enemies' fitness in each minute of many games of up to five, with learning off."""
    screen = playing.make_screen("mouse", None, {}, adapt=False)
    hands = Hands(habit)
    rewards = []
    screen.partner.network = network or screen.partner.network
    while len(rewards) < TRIAL_MINUTES * MINUTE:
        match = RivalMatch(screen.arena, screen.partner)
        while not match.state.done and match.state.tick < MINUTES * MINUTE:
            match.tick(hands.press(match.state))
            rewards.append(float(match.state.reward))
    scores = np.reshape(rewards[: TRIAL_MINUTES * MINUTE], (TRIAL_MINUTES, MINUTE)).sum(axis=1)
    return f"{scores.mean():.0f} ± {2 * scores.std(ddof=1) / TRIAL_MINUTES**0.5:.0f}"


with tempfile.TemporaryDirectory() as os.environ["EVOLVE_DATA"]:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    print(machine(), "\n")
    heading("player", "better enemies swapped in", "frame, ms: median", "slowest 0.1%", "slowest")
    enemies = {"frozen": None}
    habits = [HABITS[name] for name in sys.argv[1:] or ("charger", "turtle")]
    for habit in habits:
        enemies[f"learned from {habit.__name__}"], lessons, frames = play_live(habit)
        row(habit.__name__, lessons, *(f"{ms:.1f}" for ms in np.percentile(frames, [50, 99.9, 100])))
    print()
    heading("enemies", *(f"fitness a minute against {habit.__name__}" for habit in habits))
    for name, network in enemies.items():
        row(name, *(trial(habit, network) for habit in habits))
