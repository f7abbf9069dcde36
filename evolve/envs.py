"""The single-player games as Gymnasium environments. Importing this registers them.

gymnasium.make("evolve.envs:evolve/survive-line-v1", vision="point")
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.champions.loading import open_game
from evolve.game import Floats, one_hot
from evolve.seeds import SET_SIZE
from evolve.targets.catalogue import catalogue

FLOAT_LIMIT = float(np.finfo(np.float32).max)


class GameEnv(gymnasium.Env[Floats, Any]):
    """A step answers one query. Keyword arguments are the game's options.

    The rewards of an episode add up to its fitness. Outputs of which the largest is chosen become a Discrete action.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        arena = open_game(game, {"options": options}).require_compiled("are offered as environments")
        self._arena, self.render_mode = arena, render_mode
        self.observation_space = spaces.Box(-FLOAT_LIMIT, FLOAT_LIMIT, (len(arena.inputs),))
        ranges = np.array([port[1:] for port in arena.outputs], np.float32).T
        self._choosing = len(arena.outputs) > 1 and bool(np.isnan(ranges).all())
        ends = np.nan_to_num(ranges[0], nan=-1e6), np.nan_to_num(ranges[1], nan=1e6)
        self._box = spaces.Box(*ends)
        self.action_space = spaces.Discrete(len(arena.outputs)) if self._choosing else self._box

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        episode_seed = int(self.np_random.integers(SET_SIZE)) if seed is None else seed % 2**63
        self._stepper = EpisodeStepper(self._arena.compiled(), self._arena.game, episode_seed)
        return self._observe(), {}

    def _observe(self) -> Floats:
        self._stepper.do(OBSERVE)
        return self._stepper.inputs.copy()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        stepper, state = self._stepper, self._stepper.state
        before, count = float(state.fitness), len(stepper.outputs)
        stepper.outputs[:] = (
            one_hot(count, int(action)) if self._choosing else np.clip(action, self._box.low, self._box.high)
        )
        if not state.done and stepper.do(STEP):
            stepper.do(FINISH)
        done, timed_out = bool(state.done), bool(state.tick >= self._arena.options.max_ticks)
        info = {"is_success": bool(state.success)} if done else {}
        return self._observe(), float(state.fitness) - before, done and not timed_out, timed_out, info

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        from evolve_viewer.stage import picture

        return picture(self._arena.game.look, self._arena.options, self._stepper.state)


for _entry in catalogue():
    if _entry["seats"] == 1:
        gymnasium.register(f"evolve/{_entry['name']}-v{_entry['version']}", GameEnv, kwargs={"game": _entry["name"]})  # type: ignore[arg-type]
