"""What is being watched: which network is on screen, on which seed, and how far its episode has come."""

import json
import secrets
from typing import Any, Literal, NamedTuple

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.replay import Replay
from evolve.champions.loading import arena_for
from evolve.seeds import evaluation_seeds
from evolve.storage.champion import Champion
from evolve.storage.reader import Swarm
from evolve_viewer.watching.feed import Feed

Mode = Literal["follow", "pinned", "story"]

SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)
LINGER_SECONDS = 0.9  # the end of an episode stays on screen this long
WORTH_WAITING = 12.0  # a new champion waits for an episode that must end within this many seconds
LEAST_SHOWING = 0.5  # no episode is cut off before this many seconds
CHAPTERS = 6  # about how many milestones a story has
CHAPTER_SECONDS = 3.5


class Ghosts(NamedTuple):
    """The rest of a population, playing on the same seed as the network on screen."""

    swarm: Swarm
    replay: Replay


class Show:
    """Plays one episode after another, of the networks that a feed offers.

    The mode `follow` shows the champion, `pinned` one generation's best, and `story` the milestones in turn.
    """

    def __init__(
        self, feed: Feed, mode: Mode, generation: int = 0, seed: int | None = None, game: str | None = None
    ) -> None:
        self.feed = feed
        self.mode = mode
        self.paused = False
        self.speed = 1.0
        self.with_swarm = False
        self.seed = None if seed is None else int(evaluation_seeds(seed, 1)[0])
        """An unseen seed to play, or None to play those that the network was trained on."""
        self.player: Champion | None = None
        """The network on screen."""
        self.ghosts: Ghosts | None = None
        self.finished: list[dict[str, Any]] = []
        """The episodes that were seen to their end."""
        self.seed_index = 0
        """Which of the network's training seeds is being played."""
        self.chapter = 0
        self._first_generation = generation
        self._game = game
        self._ghosts_at: tuple[Replay, int] | None = None
        self._arenas: dict[str, Arena] = {}
        self._begin_when_ready()

    def _begin_when_ready(self) -> None:
        if self.feed.champion:
            self.begin(self.feed.champion if self.mode == "follow" else self.feed.best(self._first_generation))

    def begin(self, player: Champion | None, seed_index: int = 0) -> None:
        """Start an episode of `player`, on the unseen seed if there is one, or else on one of its training seeds."""
        if player is None:
            return
        info = player.info
        self.arena = self._arena_of(player)
        self.player = player
        self.seed_index = seed_index % max(1, len(info.seeds))
        if self.seed is None and info.seeds:
            self.episode_seed = info.seeds[self.seed_index]
            self.recorded = info.scores[self.seed_index] if info.scores else None
        else:
            self.episode_seed = self.seed or int(evaluation_seeds(0, 1)[0])
            self.recorded = None
        self.replay = self.arena.replay(player.network, self.episode_seed)
        self.ghosts = None
        self.shown = 0.0  # seconds since the episode began
        self.lingered = 0.0  # seconds since it ended
        self._position = 1.0  # the ticks that should have been played by now
        if self.mode == "story":  # a chapter shows how the episode ends
            length = int(self.arena.play(player.network, np.array([self.episode_seed])).ticks[0, 0])
            self._position = max(1.0, length - CHAPTER_SECONDS * self.replay.pace())
        self._catch_up()

    def _arena_of(self, player: Champion) -> Arena:
        """Return the game with the options that a network was trained on. Each is opened only once."""
        key = json.dumps(player.info.options)
        if key not in self._arenas:
            self._arenas[key] = arena_for(player, game=self._game)
        return self._arenas[key]

    @property
    def state(self) -> Any:
        """The game as the network last saw it, or as it ended."""
        final = self.replay.states[0]
        return final if final.done or not self.replay.queries else self.replay.queries[0].state

    def _catch_up(self) -> None:
        """Play the episode up to the present, and note its outcome if that ends it."""
        was_done = self.replay.states[0].done
        self.replay.advance(int(self._position))
        self._catch_up_ghosts()
        final = self.replay.states[0]
        if final.done and not was_done and self.player:
            episode = {
                "generation": self.player.info.generation,
                "seed": self.episode_seed,
                "fitness": float(final.fitness),
                "recorded": self.recorded,
                "success": bool(final.success),
            }
            self.finished.append(episode)

    def _catch_up_ghosts(self) -> None:
        """Start or drop the swarm's episodes as the viewer wishes, and bring them to the tick that is on screen."""
        swarm = self.feed.swarm
        if not self.with_swarm:
            self.ghosts = None
        elif swarm and self.ghosts is None and self.arena.has_ghosts:
            self.ghosts = Ghosts(swarm, self.arena.replay(swarm.networks, self.episode_seed))
        if self.ghosts:
            replay = self.ghosts.replay
            tick = int(self.state.tick)
            if self._ghosts_at != (replay, tick):
                self._ghosts_at = (replay, tick)
                replay.advance(tick)

    def update(self, seconds: float) -> None:
        """Move on by some seconds of the viewer's time, and start the next episode when it is due."""
        if self.player is None:
            self._begin_when_ready()
            return
        if not self.paused:
            self.shown += seconds
            if self.replay.states[0].done:
                self.lingered += seconds
            self._position += seconds * self.speed * self.replay.pace()
        self._catch_up()
        over = self.lingered > LINGER_SECONDS
        outdated = self.mode == "follow" and self.player is not self.feed.champion
        may_cut_short = outdated and self.shown > LEAST_SHOWING and not self._ends_soon()
        if self.mode == "story" and over:
            self._next_chapter()
        elif outdated and not self.paused and (over or may_cut_short):
            self.begin(self.feed.champion)
        elif over:
            self.begin(self.player, self.seed_index + 1)

    def _ends_soon(self) -> bool:
        ticks_left = self.arena.options.max_ticks - self._position
        return bool(ticks_left < WORTH_WAITING * self.speed * self.replay.pace())

    def _next_chapter(self) -> None:
        """Skip ahead to a later champion. The early skips are short, since that is when most is learned."""
        assert self.player is not None
        later = [generation for generation in self.feed.crowned if generation > self.player.info.generation]
        if later:
            self.chapter += 1
            chapters_left = max(1, CHAPTERS - self.chapter)
            skip = max(1, round(len(later) ** (1 / chapters_left)), len(later) // 8)
            self.begin(self.feed.best(later[min(skip, len(later)) - 1]))
        elif self.feed.live:
            self.begin(self.player, self.seed_index + 1)
        else:
            self.follow()

    def follow(self) -> None:
        """Show the champion, and each new one as it comes."""
        self.mode = "follow"
        self.begin(self.feed.champion)

    def tell_story(self) -> None:
        """Show the run's milestones in turn, from its first generation."""
        self.mode = "story"
        self.chapter = 0
        self.begin(self.feed.best(0))

    def pin(self, generation: int) -> None:
        """Show the best of the nearest saved generation."""
        if self.feed.saved:
            self.mode = "pinned"
            self.begin(self.feed.best(generation))

    def neighbour(self, direction: int) -> None:
        """Go to the next saved generation, earlier or later. Past the last one, follow the champion."""
        now = self.player.info.generation if self.player else 0
        beyond = [generation for generation in self.feed.saved if (generation - now) * direction > 0]
        if beyond:
            self.pin(beyond[0] if direction > 0 else beyond[-1])
        elif direction > 0:
            self.follow()

    def play_unseen_seed(self) -> None:
        """Play the same network again, on a random seed that it has not seen."""
        self.seed = int(evaluation_seeds(secrets.randbits(32), 1)[0])
        self.begin(self.player)

    def restart(self) -> None:
        """Play the same episode again."""
        self.begin(self.player, self.seed_index)

    def change_speed(self, steps: int) -> None:
        """Go so many places up or down the list of speeds."""
        index = SPEEDS.index(self.speed) + steps
        self.speed = SPEEDS[min(max(index, 0), len(SPEEDS) - 1)]

    def single_step(self) -> None:
        """Pause, and play one more tick."""
        self.paused = True
        if self.player:
            self._position = int(self._position) + 1.0
            self._catch_up()
