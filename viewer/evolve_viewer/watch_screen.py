"""The screen of `evolve watch`, and its keys."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from evolve.game import Box, Colour, Point, blend
from evolve.wording import figure
from evolve_viewer import captions, chrome, theme
from evolve_viewer.diagram import Diagram
from evolve_viewer.layout import arrange
from evolve_viewer.pen import Pen
from evolve_viewer.show import Show
from evolve_viewer.stage import Overlays, Stage
from evolve_viewer.timeline import Timeline

NOTICE_SECONDS = 2.5
HELP = [
    ("space", "pause or go on"),
    (".", "one tick"),
    ("↑ ↓  + -", "faster or slower, from 1/4x to 64x"),
    ("← →", "an earlier or later generation (or click the curve)"),
    ("home  end", "generation 0, or follow the champion"),
    ("t", "tell the story, milestone by milestone"),
    ("c  r", "a new course, or this one again"),
    ("v", "vision lines"),
    ("n", "the network"),
    ("s", "the swarm of the last saved generation"),
    ("b  p", "hit boxes, particles"),
    ("f12", "save a screenshot"),
    ("h  esc", "this help, close"),
]


class WatchScreen:
    """A Show, on screen."""

    def __init__(self, show: Show, title: str, overlays: Overlays, interactive: bool = True) -> None:
        self.show, self.title, self.overlays, self.interactive = show, title, overlays, interactive
        self.closed = self.helping = self._snap = False
        self.timeline: Timeline | None = None
        self._stage: tuple[object, Stage] | None = None
        self._diagram: Diagram | None = None
        self._scale, self._notice = 1.0, ("", 0.0)
        self._mouse: Point = (-1, -1)
        self._keys = self._bind_keys()

    def _bind_keys(self) -> dict[str, Callable[[], None]]:
        def toggle(owner: object, name: str) -> Callable[[], None]:
            return lambda: setattr(owner, name, not getattr(owner, name))

        show = self.show
        return {
            **{name[0]: toggle(self.overlays, name) for name in ("vision", "boxes", "particles", "network")},
            **dict.fromkeys(["up", "+", "=", "[+]"], partial(show.change_speed, 1)),
            **dict.fromkeys(["down", "-", "[-]"], partial(show.change_speed, -1)),
            "space": toggle(show, "paused"),
            "s": toggle(show, "with_swarm"),
            "h": toggle(self, "helping"),
            "q": toggle(self, "closed"),
            "f12": toggle(self, "_snap"),
            ".": show.single_step,
            "left": partial(show.neighbour, -1),
            "right": partial(show.neighbour, 1),
            "home": partial(show.pin, 0),
            "end": show.follow,
            "t": show.tell_story,
            "c": show.new_course,
            "r": lambda: show.begin(show.take, show.course),
        }

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN and (action := self._keys.get(pygame.key.name(event.key))):
            action()
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._mouse = event.pos[0] / self._scale, event.pos[1] / self._scale
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            if clicked and self.timeline and chrome.contains(self.timeline.box, self._mouse):
                self.show.pin(self.timeline.generation_at(self._mouse[0]))

    def update(self, seconds: float) -> None:
        show = self.show
        show.update(seconds)
        if show.take:
            if self._stage is None or self._stage[0] is not show.replay:
                self._stage = show.replay, Stage(show.replay.look, show.arena.options, self.overlays)
            self._stage[1].update(show.state, 0 if show.paused else seconds)

    def draw(self, surface: pygame.Surface) -> None:
        pen, area = chrome.begin_frame(surface)
        self._scale, centre = pen.scale, (area.x + area.width / 2, area.y + area.height / 2)
        if not self.interactive:
            area = area._replace(height=area.height + chrome.FOOTER - chrome.MARGIN)
        chrome.draw_header(pen, area, self.title, captions.caption(self.show), captions.chips(self.show))
        if self._stage is None:
            pen.text("Waiting for the first generation. The first run has to compile.", centre, 16, theme.MUTED)
        else:
            self._draw_episode(pen, area, self._stage[1])
        if self.interactive:
            chrome.draw_hints(pen, area, self._hints())
        if self.helping:
            chrome.draw_sheet(pen, area, "keys", HELP)
        if self._snap:
            self._snap, self._notice = False, (save_screenshot(surface), time.monotonic() + NOTICE_SECONDS)
        if time.monotonic() < self._notice[1]:
            chrome.draw_notice(pen, centre, self._notice[0], theme.BEST, area.width)

    def _draw_episode(self, pen: Pen, area: Box, stage: Stage) -> None:
        show, feed, state = self.show, self.show.feed, self.show.state
        assert show.take is not None
        layout = arrange(area, stage.look.size, self.overlays.network, bool(feed.summary))
        stage.draw(pen, layout.stage, state, show.replay.queries, self._ghosts())
        if state.done:
            words = f"{'Success' if state.success else 'Over'}: fitness {figure(state.fitness)}"
            centre = layout.stage.x + layout.stage.width / 2, layout.stage.y + max(24, layout.stage.height / 5)
            chrome.draw_notice(pen, centre, words, theme.GOOD if state.success else theme.BAD, layout.stage.width - 8)
        chrome.draw_figures(pen, layout.figures, captions.figures(show), columns=4)
        if self.overlays.network and show.replay.queries:
            network = show.take.network
            chrome.card(pen, layout.network, f"network   nodes: {len(network.nodes)}   edges: {len(network.sources):,}")
            box = chrome.inset(layout.network, 10)._replace(y=layout.network.y + 30, height=layout.network.height - 40)
            if self._diagram is None or not self._diagram.fits(pen, box, network):
                self._diagram = Diagram(pen, box, network, show.arena.inputs, show.arena.outputs)
            self._diagram.draw(pen, show.replay.queries[0], self._mouse)
        if feed.summary:
            if self.timeline is None or not self.timeline.fits(pen, layout.timeline, feed):
                self.timeline = Timeline(pen, layout.timeline, feed)
            self.timeline.draw(pen, show.take.info.generation)

    def _ghosts(self) -> list[tuple[object, Colour]]:
        if self.show.ghosts is None:
            return []
        swarm, replay = self.show.ghosts
        shades = {species: blend(theme.STAGE, theme.species_colour(species), 0.75) for species in set(swarm.species)}
        shown = ~replay.states.done | (replay.states.tick >= self.show.state.tick)
        return [(replay.states[index], shades[swarm.species[index]]) for index in shown.nonzero()[0].tolist()]

    def _hints(self) -> list[tuple[str, str, bool]]:
        show, overlays = self.show, self.overlays
        return [
            ("h", "help", self.helping),
            ("space", "pause", show.paused),
            ("↑↓", "speed", False),
            ("←→", "generation", show.mode == "pinned"),
            ("t", "story", show.mode == "story"),
            ("s", "swarm", show.with_swarm),
            *((name[0], name, getattr(overlays, name)) for name in ("vision", "network", "boxes", "particles")),
            ("c", "new course", False),
        ]


def save_screenshot(surface: pygame.Surface) -> str:
    """Write a PNG in the current folder, and return what to tell the user."""
    path = Path(time.strftime("evolve-%Y%m%d-%H%M%S") + f"-{time.time_ns() // 10**6 % 1000:03d}.png")
    try:
        pygame.image.save(surface, path)
    except (pygame.error, OSError) as error:
        return f"Cannot save {path}: {error}"
    return f"Saved {path}"
