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
from evolve.storage.reader import FolderReader
from evolve_viewer.drawing.stage import Overlays
from evolve_viewer.watching.feed import Feed, RunFeed
from evolve_viewer.watching.playback import Mode, Show
from evolve_viewer.watching.recording import ENDINGS, RATE, write_movie
from evolve_viewer.watching.screen import WatchScreen
from evolve_viewer.window import WINDOW_SIZE, parse_size, require_display, run_window

RECORDING_SIZE = (880, 560)
RECORDED_FRAMES = 250
LONGEST_STORY = 1500  # frames


class Choices(NamedTuple):
    """How watching starts. Each field is the flag of `evolve watch` that has its name."""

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
    feed = RunFeed(FolderReader(run)) if run else Feed(load(source))
    if choices.generation is not None:
        _check_generation(choices.generation, feed)
    mode: Mode = "follow"
    if choices.story and run:
        mode = "story"
    elif choices.generation is not None:
        mode = "pinned"
    show = Show(feed, mode, generation=choices.generation or 0, seed=choices.seed, game=choices.game)
    show.with_swarm = choices.swarm
    game = feed.summary["game"] if feed.summary else show.arena.name
    return WatchScreen(show, Path(game).name, Overlays(vision=choices.vision), interactive)


def _check_generation(generation: int, feed: Feed) -> None:
    """Refuse a generation that the source has not reached and is not training towards."""
    if feed.summary is None:
        raise InputError("--generation needs a run. A champion has no history.")
    count = feed.summary["generations"]
    if generation > 0 and generation >= count and not feed.live:
        raise InputError(f"There is no generation {generation}: this run has {count}, from 0.")


def watch(source: Place | None, choices: Choices) -> dict[str, Any]:
    """Open the window until it is closed, and return the episodes that were seen to their end."""
    run = find_run(source)
    arena = open_run_game(run, choices.game) if run else arena_for(load(source), game=choices.game)
    if arena.has_own_window:
        arena.show(load(source).network)
        return {"episodes": []}
    size = parse_size(choices.size, WINDOW_SIZE)
    screen = make_screen(source, choices)
    require_display("To watch without one, add --record FILE.gif.")
    screen.show.feed.follow()
    run_window(screen, screen.title, size)
    return {"episodes": screen.show.finished}


def record(source: Place | None, choices: Choices, path: Path, frames: int | None) -> dict[str, Any]:
    """Record what the window would show. With no number of frames, a story is recorded to its end."""
    check_output(path, ENDINGS)
    surface = pygame.Surface(parse_size(choices.size, RECORDING_SIZE))
    screen = make_screen(source, choices, interactive=False)
    if screen.show.player is None:
        raise InputError("This run has no champion to record yet.")
    whole_story = frames is None and screen.show.mode == "story"
    most_frames = LONGEST_STORY if whole_story else frames or RECORDED_FRAMES

    def pictures() -> Iterator[Image.Image]:
        for _ in range(most_frames):
            screen.update(1 / RATE)
            if whole_story and screen.show.mode != "story":
                return
            screen.draw(surface)
            yield Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))

    return {"frames": write_movie(path, pictures()), "output": str(path), "episodes": screen.show.finished}
