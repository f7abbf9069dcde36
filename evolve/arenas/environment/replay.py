"""An environment's episode, a tick at a time, for the viewer."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evolve.arenas.environment.host import EnvHost, ReplayState
from evolve.arenas.replay import Query, Replay
from evolve.backends.local.process_pool import ProcessPool
from evolve.game import Canvas, Floats, Look, Options, Sight, colours
from evolve.network.networks import Networks

REPLAY_WORKER = -1  # The workers that score have the indices from 0 up.
BLANK_SIZE = (600, 400)


class EnvReplay(Replay):
    """The episode runs and is drawn in a worker of its own, so the game's pygame cannot touch the viewer's."""

    def __init__(
        self, pool: ProcessPool[EnvHost], networks: Networks | None, seed: int, options: Options, frame_rate: float
    ) -> None:
        """With no networks, the actions are random."""
        self.options = options
        self._pool = pool
        pool.call(REPLAY_WORKER, EnvHost.begin_replay, networks, seed)
        self._play(1)
        self.look = Look(
            size=_frame_size(self.states[0].frame),
            scene=_draw_frame,
            vision=_sights,
            pace=lambda state, options: frame_rate,
        )

    def advance(self, tick: int, answers: Mapping[int, Sequence[float]] | None = None) -> None:
        state: ReplayState = self.states[0]
        if tick > state.tick and not state.done:
            self._play(tick - state.tick)

    def _play(self, ticks: int) -> None:
        state = self._pool.call(REPLAY_WORKER, EnvHost.advance_replay, ticks)
        self.states = [state]
        self.queries = [Query(state, state.inputs, state.outputs, state.values)]


def _frame_size(frame: Any) -> tuple[int, int]:
    if frame is None:
        return BLANK_SIZE
    height, width = np.shape(frame)[:2]
    return width, height


def _draw_frame(canvas: Canvas, state: Any, options: Options) -> None:
    if state.frame is None:
        width, height = BLANK_SIZE
        canvas.text('This game draws no "rgb_array" frames.', (width / 2, height / 2), 18, colours.GREY)
    else:
        canvas.image(np.asarray(state.frame, np.uint8))


def _sights(state: Any, options: Options, inputs: Floats) -> list[Sight]:
    """`info["vision"]` lists lines in the frame's pixels, each as two points or as four numbers."""
    lines = np.reshape(np.asarray(state.vision, np.float64), (-1, 4)).tolist()
    reach = 0.5 * max(np.shape(state.frame) or BLANK_SIZE)
    segments = [((x0, y0), (x1, y1)) for x0, y0, x1, y1 in lines]
    return [Sight(start, end, 1 - math.dist(start, end) / reach) for start, end in segments]
