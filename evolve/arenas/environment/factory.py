"""Making instances of a Gymnasium environment, in any process."""

import inspect
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from evolve.user_code.sources import Module

Env = gymnasium.Env[Any, Any]


class EnvFactory(NamedTuple):
    """An environment that is either registered, and has a `spec`, or is the class `name` in a user's `script`."""

    name: str
    spec: EnvSpec | None = None
    script: Module | None = None

    @property
    def reward_threshold(self) -> float | None:
        """The score at which the environment is registered as solved."""
        return self.spec.reward_threshold if self.spec else None

    def make(self, module: ModuleType | None, arguments: dict[str, Any], max_ticks: int, renders: bool = False) -> Env:
        """A new instance. `module` is the script, once it has been run. With `renders`, it can draw frames."""
        rendering = {"render_mode": "rgb_array"} if renders else {}
        if self.spec:
            return gymnasium.make(self.spec, max_ticks, disable_env_checker=True, **arguments, **rendering)
        env_class = getattr(module, self.name)
        if "render_mode" not in inspect.signature(env_class).parameters:
            rendering = {}
        env: Env = env_class(**arguments, **rendering)
        if renders:
            env.render_mode = "rgb_array"
        return env
