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
OPEN_END = 1e6
"""The bound of an action whose output declares none."""


class GameEnv(gymnasium.Env[Floats, Any]):
    """A step answers one query. Keyword arguments are the game's options.

    The rewards of an episode add up to its fitness. Outputs of which the largest is chosen become a Discrete action.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        arena = open_game(game, {"options": options}).require_compiled("are offered as environments")
        self._arena = arena
        self.render_mode = render_mode
        self.observation_space = spaces.Box(-FLOAT_LIMIT, FLOAT_LIMIT, (len(arena.inputs),))
        lows = np.array([-OPEN_END if port.low is None else port.low for port in arena.outputs], np.float32)
        highs = np.array([OPEN_END if port.high is None else port.high for port in arena.outputs], np.float32)
        self._box = spaces.Box(lows, highs)
        has_no_ranges = all(port.low is None and port.high is None for port in arena.outputs)
        self._is_discrete = len(arena.outputs) > 1 and has_no_ranges
        self.action_space = spaces.Discrete(len(arena.outputs)) if self._is_discrete else self._box

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        episode_seed = int(self.np_random.integers(SET_SIZE)) if seed is None else seed % 2**63
        self._stepper = EpisodeStepper(self._arena.compiled(), self._arena.game, episode_seed)
        return self._observe(), {}

    def _observe(self) -> Floats:
        self._stepper.do(OBSERVE)
        return self._stepper.inputs.copy()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        stepper = self._stepper
        state = stepper.state
        fitness_before = float(state.fitness)
        if self._is_discrete:
            stepper.outputs[:] = one_hot(len(stepper.outputs), int(action))
        else:
            stepper.outputs[:] = np.clip(action, self._box.low, self._box.high)
        if not state.done and stepper.do(STEP):
            stepper.do(FINISH)
        reward = float(state.fitness) - fitness_before
        truncated = bool(state.tick >= self._arena.options.max_ticks)
        terminated = bool(state.done) and not truncated
        info = {"is_success": bool(state.success)} if state.done else {}
        return self._observe(), reward, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        from evolve_viewer.drawing.stage import picture

        return picture(self._arena.game.look, self._arena.options, self._stepper.state)


def _register_games() -> None:
    for entry in catalogue():
        if entry["seats"] == 1:
            name = entry["name"]
            gymnasium.register(f"evolve/{name}-v{entry['version']}", GameEnv, kwargs={"game": name})  # type: ignore[arg-type]


_register_games()
