"""`evolve watch`: in a window, or into a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pygame
from PIL import Image

from evolve.champions.loading import arena_for, find_run, load, open_run_game
from evolve.errors import InputError
from evolve.files import Place
from evolve.storage.outputs import check_output
from evolve_viewer.feed import Feed, RunFeed
from evolve_viewer.recording import ENDINGS, RATE, write_movie
from evolve_viewer.show import Mode, Show
from evolve_viewer.stage import Overlays
from evolve_viewer.watch_screen import WatchScreen
from evolve_viewer.window import WINDOW_SIZE, parse_size, require_display, run_window

RECORDING_SIZE = (880, 560)
RECORDED_FRAMES, LONGEST_STORY = 250, 1500


class Choices(NamedTuple):
    generation: int | None = None
    seed: int | None = None
    vision: bool = True
    swarm: bool = False
    story: bool = False
    size: str | None = None
    game: str | None = None


def make_screen(source: Place | None, choices: Choices, interactive: bool = True) -> WatchScreen:
    """The screen for a run, a champion file, or a game's pretrained champion."""
    run = find_run(source)
    feed = RunFeed(run) if run else Feed(load(source))
    if choices.generation is not None and not run:
        raise InputError("--generation needs a run. A champion has no history.")
    if choices.generation and not feed.live and choices.generation >= feed.summary["generations"]:
        raise InputError(
            f"There is no generation {choices.generation}: this run has {feed.summary['generations']}, from 0."
        )
    mode: Mode = "story" if choices.story and run else "follow" if choices.generation is None else "pinned"
    show = Show(feed, mode, choices.generation or 0, choices.seed, choices.game)
    show.with_swarm = choices.swarm
    title = Path(feed.summary["game"] if run else show.arena.name).name
    return WatchScreen(show, title, Overlays(vision=choices.vision), interactive)


def watch(source: Place | None, choices: Choices) -> dict[str, Any]:
    """Open the window until it is closed, and return the episodes that were seen to their end."""
    run = find_run(source)
    arena = open_run_game(run, choices.game) if run else arena_for(load(source), game=choices.game)
    if arena.has_own_window:
        arena.show(load(source).network)
        return {"episodes": []}
    size, screen = parse_size(choices.size, WINDOW_SIZE), make_screen(source, choices)
    require_display("To watch without one, add --record FILE.gif.")
    screen.show.feed.follow()
    run_window(screen, screen.title, size)
    return {"episodes": screen.show.finished}


def record(source: Place | None, choices: Choices, path: Path, frames: int | None) -> dict[str, Any]:
    """Record what the window would show. With no number of frames, a story is recorded to its end."""
    check_output(path, ENDINGS)
    surface, screen = pygame.Surface(parse_size(choices.size, RECORDING_SIZE)), make_screen(source, choices, False)
    if screen.show.take is None:
        raise InputError("This run has no champion to record yet.")
    whole_story = frames is None and screen.show.mode == "story"

    def pictures() -> Iterator[Image.Image]:
        for _ in range(frames or (LONGEST_STORY if whole_story else RECORDED_FRAMES)):
            screen.update(1 / RATE)
            if whole_story and screen.show.mode != "story":
                return
            screen.draw(surface)
            yield Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))

    return {"frames": write_movie(path, pictures()), "output": str(path), "episodes": screen.show.finished}
