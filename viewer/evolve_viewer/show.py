"""Which network is on screen, on which course, and how far its episode has come."""

import json
import secrets
from typing import Any, Literal

import numpy as np

from evolve.engine.arena import Arena, Replay
from evolve.run.champion import Champion
from evolve.run.players import arena_for
from evolve.seeds import evaluation_seeds
from evolve_viewer.feed import Feed, Swarm

Mode = Literal["follow", "pinned", "story"]

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
LINGER_SECONDS = 0.9  # the end of an episode stays on screen this long
WORTH_WAITING = 12.0  # a new champion waits for an episode that must end within this many seconds
LEAST_SHOWING = 0.5
CHAPTERS, CHAPTER_SECONDS = 6, 3.5


class Show:
    """`follow` shows the champion, `pinned` one generation's best, and `story` the milestones in turn."""

    def __init__(
        self, feed: Feed, mode: Mode, generation: int = 0, seed: int | None = None, game: str | None = None
    ) -> None:
        self.feed, self.mode, self.paused, self.speed, self.with_swarm = feed, mode, False, 1.0, False
        self.seed = None if seed is None else int(evaluation_seeds(seed, 1)[0])
        """An unseen course, or None for those that the network was trained on."""
        self.take: Champion | None = None
        self.ghosts: tuple[Swarm, Replay] | None = None
        self.finished: list[dict[str, Any]] = []
        self.course, self.chapter, self._wanted = 0, 0, generation
        self._game = game
        self._ghosts_at: tuple[Replay, int] | None = None
        self._arenas: dict[str, Arena] = {}
        self._begin_when_ready()

    def _begin_when_ready(self) -> None:
        if self.feed.champion:
            self.begin(self.feed.champion if self.mode == "follow" else self.feed.best(self._wanted))

    def begin(self, take: Champion | None, course: int = 0) -> None:
        """Start an episode of `take`."""
        if take is None:
            return
        key, pedigree = json.dumps(take.pedigree.options), take.pedigree
        if key not in self._arenas:
            self._arenas[key] = arena_for(take, game=self._game)
        self.take, self.arena, self.course = take, self._arenas[key], course % max(1, len(pedigree.seeds))
        trained = self.seed is None and pedigree.seeds
        self.episode_seed = pedigree.seeds[self.course] if trained else self.seed or int(evaluation_seeds(0, 1)[0])
        self.recorded = pedigree.scores[self.course] if trained and pedigree.scores else None
        self.replay, self.ghosts = self.arena.replay(take.network, self.episode_seed), None
        self.shown, self.lingered, self._position = 0.0, 0.0, 1.0
        if self.mode == "story":  # a chapter shows how the episode ends
            length = int(self.arena.play(take.network, np.array([self.episode_seed])).ticks[0, 0])
            self._position = max(1.0, length - CHAPTER_SECONDS * self.replay.pace())
        self._catch_up()

    @property
    def state(self) -> Any:
        """The game as the network last saw it, or as it ended."""
        final = self.replay.states[0]
        return final if final.done or not self.replay.queries else self.replay.queries[0].state

    def _catch_up(self) -> None:
        was_done = self.replay.states[0].done
        self.replay.advance(int(self._position))
        swarm, final = self.feed.swarm, self.replay.states[0]
        if not self.with_swarm:
            self.ghosts = None
        elif swarm and self.ghosts is None and self.arena.has_ghosts:
            self.ghosts = swarm, self.arena.replay(swarm.networks, self.episode_seed)
        if self.ghosts and self._ghosts_at != (place := (self.ghosts[1], int(self.state.tick))):
            self._ghosts_at = place
            self.ghosts[1].advance(place[1])
        if final.done and not was_done and self.take:
            outcome = {"fitness": float(final.fitness), "recorded": self.recorded, "success": bool(final.success)}
            self.finished.append({"generation": self.take.pedigree.generation, "seed": self.episode_seed, **outcome})

    def update(self, seconds: float) -> None:
        if self.take is None:
            self._begin_when_ready()
            return
        if not self.paused:
            self.shown += seconds
            self.lingered += seconds * bool(self.replay.states[0].done)
            self._position += seconds * self.speed * self.replay.pace()
        self._catch_up()
        over, outdated = self.lingered > LINGER_SECONDS, self.mode == "follow" and self.take is not self.feed.champion
        if self.mode == "story" and over:
            self._next_chapter()
        elif outdated and not self.paused and (over or (self.shown > LEAST_SHOWING and not self._ends_soon())):
            self.begin(self.feed.champion)
        elif over:
            self.begin(self.take, self.course + 1)

    def _ends_soon(self) -> bool:
        return bool(self.arena.options.max_ticks - self._position < WORTH_WAITING * self.speed * self.replay.pace())

    def _next_chapter(self) -> None:
        assert self.take is not None
        later = [generation for generation in self.feed.crowned if generation > self.take.pedigree.generation]
        if later:
            self.chapter += 1
            place = max(1, round(len(later) ** (1 / max(1, CHAPTERS - self.chapter))), len(later) // 8)
            self.begin(self.feed.best(later[min(place, len(later)) - 1]))
        elif self.feed.live:
            self.begin(self.take, self.course + 1)
        else:
            self.follow()

    def follow(self) -> None:
        self.mode = "follow"
        self.begin(self.feed.champion)

    def tell_story(self) -> None:
        self.mode, self.chapter = "story", 0
        self.begin(self.feed.best(0))

    def pin(self, generation: int) -> None:
        """Show the best of the nearest kept generation."""
        if self.feed.kept:
            self.mode = "pinned"
            self.begin(self.feed.best(generation))

    def neighbour(self, direction: int) -> None:
        """Go to the next kept generation, earlier or later. Past the last one, follow the champion."""
        now = self.take.pedigree.generation if self.take else 0
        beyond = [generation for generation in self.feed.kept if (generation - now) * direction > 0]
        if beyond:
            self.pin(beyond[0] if direction > 0 else beyond[-1])
        elif direction > 0:
            self.follow()

    def new_course(self) -> None:
        self.seed = int(evaluation_seeds(secrets.randbits(32), 1)[0])
        self.begin(self.take)

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def single_step(self) -> None:
        self.paused = True
        if self.take:
            self._position = int(self._position) + 1.0
            self._catch_up()
