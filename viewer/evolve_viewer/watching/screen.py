"""The screen of `evolve watch`, and its keys."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import pygame

from evolve.arenas.replay import Replay
from evolve.game import Box, Colour, Point, blend
from evolve.network.networks import Networks
from evolve.wording import figure
from evolve_viewer.drawing import chrome, theme
from evolve_viewer.drawing.diagram import Diagram
from evolve_viewer.drawing.pen import Pen
from evolve_viewer.drawing.stage import Overlays, Stage
from evolve_viewer.watching import captions
from evolve_viewer.watching.layout import arrange
from evolve_viewer.watching.playback import Show
from evolve_viewer.watching.timeline import Timeline

NOTICE_SECONDS = 2.5
OVERLAY_KEYS = {"v": "vision", "n": "network", "b": "boxes", "p": "particles"}
HELP = [
    ("space", "pause or go on"),
    (".", "one tick"),
    ("↑ ↓  + -", "faster or slower, from 1/4x to 64x"),
    ("← →", "an earlier or later generation (or click the curve)"),
    ("home  end", "generation 0, or follow the champion"),
    ("t", "tell the story, milestone by milestone"),
    ("c  r", "an unseen episode, or this one again"),
    ("v", "vision lines"),
    ("n", "the network"),
    ("s", "the swarm of the last saved generation"),
    ("b  p", "hit boxes, particles"),
    ("f12", "save a screenshot"),
    ("h  esc", "this help, close"),
]


class WatchScreen:
    """Draws a Show, and passes keys and clicks on to it."""

    def __init__(self, show: Show, title: str, overlays: Overlays, interactive: bool = True) -> None:
        self.show = show
        self.title = title
        self.overlays = overlays
        self.interactive = interactive
        """Whether a person is at the keys. A recording leaves out the hints."""
        self.closed = False
        self.helping = False
        self.timeline: Timeline | None = None
        self._stage: Stage | None = None
        self._staged_replay: Replay | None = None
        """The episode that `_stage` was made for."""
        self._diagram: Diagram | None = None
        self._scale = 1.0
        self._mouse: Point = (-1, -1)
        self._wants_screenshot = False
        self._notice = ""
        self._notice_until = 0.0
        self._keys = self._bind_keys()

    def _bind_keys(self) -> dict[str, Callable[[], None]]:
        """Return what each key does, by pygame's name for it."""

        def toggle(owner: object, name: str) -> Callable[[], None]:
            return lambda: setattr(owner, name, not getattr(owner, name))

        show = self.show
        return {
            **{key: toggle(self.overlays, name) for key, name in OVERLAY_KEYS.items()},
            **dict.fromkeys(["up", "+", "=", "[+]"], partial(show.change_speed, 1)),
            **dict.fromkeys(["down", "-", "[-]"], partial(show.change_speed, -1)),
            "space": toggle(show, "paused"),
            "s": toggle(show, "with_swarm"),
            "h": toggle(self, "helping"),
            "q": toggle(self, "closed"),
            "f12": toggle(self, "_wants_screenshot"),
            ".": show.single_step,
            "left": partial(show.neighbour, -1),
            "right": partial(show.neighbour, 1),
            "home": partial(show.pin, 0),
            "end": show.follow,
            "t": show.tell_story,
            "c": show.play_unseen_seed,
            "r": show.restart,
        }

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            action = self._keys.get(pygame.key.name(event.key))
            if action:
                action()
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            x, y = (pixels / self._scale for pixels in event.pos)
            self._mouse = (x, y)
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            if clicked and self.timeline and chrome.contains(self.timeline.box, self._mouse):
                self.show.pin(self.timeline.generation_at(x))

    def update(self, seconds: float) -> None:
        show = self.show
        show.update(seconds)
        if show.player is None:
            return
        if self._stage is None or self._staged_replay is not show.replay:
            self._stage = Stage(show.replay.look, show.arena.options, self.overlays)
            self._staged_replay = show.replay
        self._stage.update(show.state, 0 if show.paused else seconds)

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        self._scale = pen.scale
        centre = (area.x + area.width / 2, area.y + area.height / 2)
        if not self.interactive:
            area = area._replace(height=area.height + chrome.FOOTER - chrome.MARGIN)
        chrome.draw_header(pen, area, self.title, captions.caption(self.show), captions.chips(self.show))
        if self._stage is None:
            pen.text("Waiting for the first generation. The first run has to compile.", centre, 16, theme.MUTED)
        else:
            self._draw_episode(pen, area, self._stage)
        if self.interactive:
            chrome.draw_hints(pen, area, self._hints())
        if self.helping:
            chrome.draw_sheet(pen, area, "keys", HELP)
        if self._wants_screenshot:
            self._wants_screenshot = False
            self._notice = save_screenshot(surface)
            self._notice_until = time.monotonic() + NOTICE_SECONDS
        if time.monotonic() < self._notice_until:
            chrome.draw_notice(pen, centre, self._notice, theme.BEST, area.width)

    def _draw_episode(self, pen: Pen, area: Box, stage: Stage) -> None:
        show = self.show
        assert show.player is not None
        has_run = show.feed.summary is not None
        layout = arrange(area, stage.look.size, with_network=self.overlays.network, with_curve=has_run)
        stage.draw(pen, layout.stage, show.state, show.replay.queries, self._ghosts())
        if show.state.done:
            self._draw_outcome(pen, layout.stage)
        chrome.draw_figures(pen, layout.figures, captions.figures(show), columns=4)
        if self.overlays.network and show.replay.queries:
            self._draw_network(pen, layout.network, show.player.network)
        if has_run:
            if self.timeline is None or not self.timeline.fits(pen, layout.timeline, show.feed):
                self.timeline = Timeline(pen, layout.timeline, show.feed)
            self.timeline.draw(pen, show.player.info.generation)

    def _draw_outcome(self, pen: Pen, box: Box) -> None:
        state = self.show.state
        words = f"{'Success' if state.success else 'Over'}: fitness {figure(state.fitness)}"
        centre = (box.x + box.width / 2, box.y + max(24, box.height / 5))
        chrome.draw_notice(pen, centre, words, theme.GOOD if state.success else theme.BAD, box.width - 8)

    def _draw_network(self, pen: Pen, card: Box, network: Networks) -> None:
        show = self.show
        chrome.card(pen, card, f"network   nodes: {len(network.nodes)}   edges: {len(network.sources):,}")
        box = chrome.inset(card, 10)._replace(y=card.y + 30, height=card.height - 40)
        if self._diagram is None or not self._diagram.fits(pen, box, network):
            self._diagram = Diagram(pen, box, network, show.arena.inputs, show.arena.outputs)
        self._diagram.draw(pen, show.replay.queries[0], self._mouse)

    def _ghosts(self) -> list[tuple[object, Colour]]:
        """Return the state and the colour of each ghost whose episode has lasted until now."""
        if self.show.ghosts is None:
            return []
        species = self.show.ghosts.swarm.species
        states = self.show.ghosts.replay.states
        shades = {number: blend(theme.STAGE, theme.species_colour(number), 0.75) for number in set(species)}
        shown = ~states.done | (states.tick >= self.show.state.tick)
        return [(states[index], shades[species[index]]) for index in np.flatnonzero(shown).tolist()]

    def _hints(self) -> list[tuple[str, str, bool]]:
        show = self.show
        return [
            ("h", "help", self.helping),
            ("space", "pause", show.paused),
            ("↑↓", "speed", False),
            ("←→", "generation", show.mode == "pinned"),
            ("t", "story", show.mode == "story"),
            ("s", "swarm", show.with_swarm),
            *((key, name, getattr(self.overlays, name)) for key, name in OVERLAY_KEYS.items()),
            ("c", "new seed", False),
        ]


def save_screenshot(surface: pygame.Surface) -> str:
    """Write a PNG in the current folder, and return what to tell the user."""
    now = datetime.now()
    path = Path(f"evolve-{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03d}.png")
    try:
        pygame.image.save(surface, path)
    except (pygame.error, OSError) as error:
        return f"Cannot save {path}: {error}"
    return f"Saved {path}"
