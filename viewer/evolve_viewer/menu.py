"""The menu that bare `evolve` opens: pick a game, and what to do with it."""

import math
from typing import NamedTuple

import pygame

from evolve.game import Box, blend
from evolve.targets.catalogue import catalogue
from evolve_viewer.drawing import chrome, theme
from evolve_viewer.drawing.pen import Pen
from evolve_viewer.window import run_window

ACTIONS = {"play": "Play it", "watch": "Watch its champion", "evolve": "Watch it evolve"}
SHORTCUTS = {"p": "play", "w": "watch", "e": "evolve", "return": "watch"}
COLUMNS = 3
GAP = 8.0
BUTTON_HEIGHT = 46.0
MOVES = {"left": -1, "right": 1, "up": -COLUMNS, "down": COLUMNS}


class Choice(NamedTuple):
    """What was picked in the menu."""

    action: str
    """One of the keys of ACTIONS."""
    game: str


def _wrap(pen: Pen, text: str, room: float, most_lines: float) -> list[str]:
    """Break text into lines that are `room` wide. The last line takes whatever is left."""
    lines = [""]
    for word in text.split():
        if len(lines) < most_lines and pen.width(lines[-1] + word, 12) > room:
            lines.append("")
        lines[-1] += word + " "
    return [line.strip() for line in lines]


class MenuScreen:
    """A grid of games over a row of actions. It closes with `choice` set to an action and a game, or to None."""

    def __init__(self, selected: str | None = None) -> None:
        self.entries = catalogue()
        self.closed = False
        names = [entry["name"] for entry in self.entries]
        self.selected = names.index(selected) if selected in names else 0
        self.choice: Choice | None = None
        self.targets: dict[int | str, pygame.Rect] = {}
        """Where each game and each action was last drawn."""

    def _offers(self, action: str) -> bool:
        """Say whether the selected game allows an action. Watching needs a champion."""
        return action != "watch" or bool(self.entries[self.selected]["pretrained"])

    def _activate(self, target: int | str) -> None:
        """Select the game with this index, or close with this action."""
        if isinstance(target, int):
            self.selected = target % len(self.entries)
        elif self._offers(target):
            self.choice = Choice(target, self.entries[self.selected]["name"])
            self.closed = True

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            key = pygame.key.name(event.key)
            if key in SHORTCUTS:
                self._activate(SHORTCUTS[key])
            elif key in MOVES:
                self._activate(self.selected + MOVES[key])
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            for target, rect in self.targets.items():
                if rect.collidepoint(event.pos):
                    self._activate(target)

    def update(self, seconds: float) -> None:
        """Nothing moves."""

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        chrome.draw_header(pen, area, "Evolve", "Pick a game", [])
        width = (area.width + GAP) / COLUMNS
        rows = math.ceil(len(self.entries) / COLUMNS)
        height = min(110.0, (area.height - BUTTON_HEIGHT - GAP) / rows)
        for place in range(len(self.entries)):
            row, column = divmod(place, COLUMNS)
            self._draw_game(pen, Box(area.x + column * width, area.y + row * height, width - GAP, height - GAP), place)
        for place, (action, words) in enumerate(ACTIONS.items()):
            box = Box(area.x + place * width, area.y + area.height - BUTTON_HEIGHT, width - GAP, BUTTON_HEIGHT)
            colour = blend(theme.CARD, theme.GOOD, 0.6) if self._offers(action) else theme.CARD
            pen.rect(*box, colour, chrome.CORNER)
            pen.text(words, (box.x + box.width / 2, box.y + box.height / 2), 16, theme.TEXT, bold=True)
            self.targets[action] = pen.box(*box)
        hints = [("←↑↓→", "choose"), *((action[0], action) for action in ACTIONS), ("esc", "close")]
        chrome.draw_hints(pen, area, [(key, words, False) for key, words in hints])

    def _draw_game(self, pen: Pen, box: Box, place: int) -> None:
        entry = self.entries[place]
        lit = place == self.selected
        room = box.width - 28
        pen.rect(*box, blend(theme.CARD, theme.BEST, 0.3) if lit else theme.CARD, chrome.CORNER)
        lines = _wrap(pen, entry["summary"], room, most_lines=(box.height - 34) // 16)
        top = box.y + box.height / 2 - 9 * len(lines)
        pen.text(entry["name"], (box.x + 14, top), 15, theme.TEXT, "left", bold=True, room=room)
        for number, line in enumerate(lines):
            at = box.x + 14, top + 20 + 16 * number
            pen.text(line, at, 12, theme.TEXT if lit else theme.MUTED, "left", room=room)
        self.targets[place] = pen.box(*box)


def choose(selected: str | None = None) -> Choice | None:
    """Show the menu. Return the action and the game that were picked, or None if it was closed."""
    screen = MenuScreen(selected)
    run_window(screen, "games")
    return screen.choice
