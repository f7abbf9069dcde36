"""Any Gymnasium environment as an arena."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field

from evolve.arenas.arena import Arena, Findings
from evolve.arenas.environment.description import describe
from evolve.arenas.environment.host import EnvHost, EnvRecipe, Moment
from evolve.arenas.environment.inspection import inspect_environment
from evolve.arenas.environment.spaces import actions, input_ports
from evolve.arenas.matches import Scores, Seeds
from evolve.arenas.replay import Query, Replay
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import Pool
from evolve.errors import InputError
from evolve.game import Canvas, Floats, Look, Options, Sight, Ticks, colours
from evolve.network.form import Networks, Records, make_scaling
from evolve.seeds import training_seeds
from evolve.user_code.importing import Imported

CALIBRATION_EPISODES, CALIBRATION_TICKS = 10, 200
CERTAINTY = 3  # standard errors: more than usual, since every new champion gets a try
BLANK_SIZE = (600, 400)


class EnvOptions(Options):
    """Every other key is passed to the environment as a keyword argument."""

    model_config = ConfigDict(extra="allow")

    max_ticks: Ticks = 10_000
    one_output: bool = False
    """Drive a choice between two actions with one output: the second action if it is over 0.5."""
    hang_seconds: float = Field(30.0, gt=0)
    """A worker whose game takes this long over one step is replaced."""


class EnvironmentArena(Arena):
    """Fitness is the summed reward. Success is `info["is_success"]`, or else reaching the registered threshold."""

    baselines = ("random",)
    options: EnvOptions

    def __init__(
        self, recipe: EnvRecipe, imported: Imported | None, options: EnvOptions, context: ExecutionContext
    ) -> None:
        """`imported` is the user's file or module that defines the environment, if there is one."""
        if recipe.spec and recipe.spec.max_episode_steps and "max_ticks" not in options.model_fields_set:
            options = options.model_copy(update={"max_ticks": recipe.spec.max_episode_steps})
        self.recipe, self.options, self.context, self.name = recipe, options, context, recipe.name
        arguments = options.model_extra or {}
        if "render_mode" in arguments:
            raise InputError("options.render_mode: training draws nothing. Use evolve watch, or --watch.")
        description = describe(recipe, imported, arguments)
        self.frame_rate = description.frame_rate
        self.inputs = input_ports(description.observation_space)
        self.outputs, _ = actions(description.action_space, options.one_output)
        self._fingerprint = description.fingerprint
        host = EnvHost, (recipe, arguments, options.max_ticks, options.one_output)
        self.pool = Pool(host, context, options.hang_seconds, description.sources)

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    def calibrated(self, scaling: Records) -> Records:
        """Scale each input by the range that a random player sees. Declared bounds are often far too wide."""
        seeds = training_seeds(0, 0, CALIBRATION_EPISODES).tolist()
        seen = np.nan_to_num(self.pool.call(0, None, "observations", seeds, CALIBRATION_TICKS), posinf=0, neginf=0)
        ranges = [
            _typical_range(*ends) for ends in zip(seen.min(axis=0).tolist(), seen.max(axis=0).tolist(), strict=True)
        ]
        return np.concatenate([make_scaling(ranges, [], (-1, 1)), scaling[len(ranges) :]])

    def solves(self, fitness: NDArray[np.float64], success: NDArray[np.bool_]) -> bool:
        """Gymnasium calls an environment solved when the mean reaches its threshold. It must do so beyond doubt."""
        threshold = self.recipe.spec.reward_threshold if self.recipe.spec else None
        if threshold is None or len(fitness) < 2:
            return super().solves(fitness, success)
        return bool(fitness.mean() - CERTAINTY * fitness.std(ddof=1) / math.sqrt(len(fitness)) >= threshold)

    def warm_up(self, networks: Networks) -> None:
        self.pool.warm_up(self.context.threads.count)

    def play(self, player: Networks | str, seeds: Seeds, metrics: bool = False) -> Scores:
        networks = None if isinstance(player, str) else player
        shape = networks.size if networks else 1, len(seeds)
        results = np.array(self.pool.play((networks, seeds.tolist()), math.prod(shape))).T.reshape(3, *shape)
        return Scores(results[0].copy(), results[1].astype(np.int32, order="C"), results[2].astype(bool, order="C"), {})

    def replay(self, player: Networks | str, seed: int) -> Replay:
        return EnvReplay(self, None if isinstance(player, str) else player, seed)

    def inspect(self) -> Findings:
        faults, notes, _ = self.pool.call(0, None, "run", inspect_environment)
        return Findings(faults, notes)

    def close(self) -> None:
        self.pool.close()


def _typical_range(low: float, high: float) -> tuple[float, float]:
    """A range that keeps zero at zero where the input takes both signs, and that never magnifies a constant."""
    size = max(abs(low), abs(high))
    if high - low <= 1e-6 * max(1, size):
        return -max(1, size), max(1, size)
    return (-size, size) if low <= 0 <= high else (low, high)


class EnvReplay(Replay):
    """The episode runs and is drawn in a worker of its own, so the game's pygame cannot touch the viewer's."""

    def __init__(self, arena: EnvironmentArena, networks: Networks | None, seed: int) -> None:
        self._call, self.options = partial(arena.pool.call, -1, None), arena.options
        self._call("begin_replay", networks, seed)
        self._show(self._call("advance", 1))
        frame = self.states[0].frame
        self.look = Look(
            size=BLANK_SIZE if frame is None else np.shape(frame)[1::-1],
            scene=_draw_frame,
            vision=_sights,
            pace=lambda state, options: arena.frame_rate,
        )

    def _show(self, moment: Moment) -> None:
        self.states, self.queries = [moment], [Query(moment, moment.inputs, moment.outputs, moment.values)]

    def advance(self, tick: int, answers: Mapping[int, Sequence[float]] | None = None) -> None:
        if tick > self.states[0].tick and not self.states[0].done:
            self._show(self._call("advance", tick - self.states[0].tick))


def _draw_frame(canvas: Canvas, moment: Any, options: Options) -> None:
    if moment.frame is None:
        canvas.text('This game draws no "rgb_array" frames.', (BLANK_SIZE[0] / 2, BLANK_SIZE[1] / 2), 18, colours.GREY)
    else:
        canvas.image(np.asarray(moment.frame, np.uint8))


def _sights(moment: Any, options: Options, inputs: Floats) -> list[Sight]:
    """`info["vision"]` lists lines in the frame's pixels, each as two points or as four numbers."""
    lines = np.reshape(np.asarray(moment.vision, np.float64), (-1, 2, 2)).tolist()
    reach = 0.5 * max(np.shape(moment.frame) or BLANK_SIZE)
    return [Sight((a[0], a[1]), (b[0], b[1]), 1 - math.dist(a, b) / reach) for a, b in lines]
