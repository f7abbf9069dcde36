"""The menu that bare `evolve` opens: pick a game, and what to do with it."""

import math

import pygame

from evolve.game import Box, blend
from evolve.run.players import catalogue
from evolve_viewer import chrome, theme
from evolve_viewer.pen import Pen
from evolve_viewer.window import run_window

ACTIONS = {"play": "Play it", "watch": "Watch its champion", "evolve": "Watch it evolve"}
COLUMNS, GAP, BUTTON_HEIGHT = 3, 8.0, 46.0
MOVES = {"left": -1, "right": 1, "up": -COLUMNS, "down": COLUMNS}


class MenuScreen:
    """Closes with `choice` set to an action and a game, or to None."""

    def __init__(self, selected: str | None = None) -> None:
        self.entries, self.closed = catalogue(), False
        self.selected = next((place for place, one in enumerate(self.entries) if one["name"] == selected), 0)
        self.choice: tuple[str, str] | None = None
        self.targets: dict[int | str, pygame.Rect] = {}
        """Where each game and each action was last drawn."""

    def _offers(self, action: str) -> bool:
        return action != "watch" or bool(self.entries[self.selected]["pretrained"])

    def _take(self, target: int | str) -> None:
        if isinstance(target, int):
            self.selected = target % len(self.entries)
        elif self._offers(target):
            self.choice, self.closed = (target, self.entries[self.selected]["name"]), True

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            key, shortcuts = pygame.key.name(event.key), {action[0]: action for action in ACTIONS} | {"return": "watch"}
            self._take(shortcuts.get(key, self.selected + MOVES.get(key, 0)))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            for target, rect in self.targets.items():
                if rect.collidepoint(event.pos):
                    self._take(target)

    def update(self, seconds: float) -> None:
        """Nothing moves."""

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        chrome.draw_header(pen, area, "Evolve", "Pick a game", [])
        width = (area.width + GAP) / COLUMNS
        height = min(110.0, (area.height - BUTTON_HEIGHT - GAP) / math.ceil(len(self.entries) / COLUMNS))
        for place in range(len(self.entries)):
            row, column = divmod(place, COLUMNS)
            self._draw_game(pen, Box(area.x + column * width, area.y + row * height, width - GAP, height - GAP), place)
        for place, (action, words) in enumerate(ACTIONS.items()):
            box = Box(area.x + place * width, area.y + area.height - BUTTON_HEIGHT, width - GAP, BUTTON_HEIGHT)
            pen.rect(*box, blend(theme.CARD, theme.GOOD, 0.6 * self._offers(action)), chrome.CORNER)
            pen.text(words, (box.x + box.width / 2, box.y + box.height / 2), 16, theme.TEXT, bold=True)
            self.targets[action] = pen.box(*box)
        hints = [("←↑↓→", "choose"), *((action[0], action) for action in ACTIONS), ("esc", "close")]
        chrome.draw_hints(pen, area, [(key, words, False) for key, words in hints])

    def _draw_game(self, pen: Pen, box: Box, place: int) -> None:
        entry, lit, room = self.entries[place], place == self.selected, box.width - 28
        pen.rect(*box, blend(theme.CARD, theme.BEST, 0.3 * lit), chrome.CORNER)
        lines = [""]
        for word in entry["summary"].split():
            if len(lines) < (box.height - 34) // 16 and pen.width(lines[-1] + word, 12) > room:
                lines.append("")
            lines[-1] += word + " "
        top = box.y + box.height / 2 - 9 * len(lines)
        pen.text(entry["name"], (box.x + 14, top), 15, theme.TEXT, "left", bold=True, room=room)
        for number, line in enumerate(lines):
            at = box.x + 14, top + 20 + 16 * number
            pen.text(line.strip(), at, 12, theme.TEXT if lit else theme.MUTED, "left", room=room)
        self.targets[place] = pen.box(*box)


def choose(selected: str | None = None) -> tuple[str, str] | None:
    """Show the menu. Return the action and the game that were picked, or None if it was closed."""
    screen = MenuScreen(selected)
    run_window(screen, "games")
    return screen.choice
