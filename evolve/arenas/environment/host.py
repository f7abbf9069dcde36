"""A Gymnasium environment inside a worker. It plays one episode at a time, since such games often share globals."""

import inspect
import os
import random
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from evolve.arenas.environment.instances import Instances
from evolve.arenas.environment.spaces import actions, flattener
from evolve.backends.local.worker import Host
from evolve.errors import InputError
from evolve.game import Floats
from evolve.network.form import Networks
from evolve.network.policy import Policy
from evolve.user_code.importing import run_script
from evolve.user_code.sources import Module


class EnvRecipe(NamedTuple):
    """How to make an environment: from a registered spec, or from a class in a user's file."""

    name: str
    spec: EnvSpec | None = None
    script: Module | None = None

    def make(
        self, module: ModuleType | None, arguments: dict[str, Any], max_ticks: int, drawn: bool = False
    ) -> gymnasium.Env[Any, Any]:
        """A new instance. `module` is the script, once it has been run."""
        if self.spec:
            modes = {"render_mode": "rgb_array"} if drawn else {}
            return gymnasium.make(self.spec, max_ticks, disable_env_checker=True, **arguments, **modes)
        kind = getattr(module, self.name)
        takes = inspect.signature(kind).parameters
        modes = {"render_mode": "rgb_array"} if drawn and "render_mode" in takes else {}
        env: gymnasium.Env[Any, Any] = kind(**arguments, **modes)
        env.render_mode = "rgb_array" if drawn else env.render_mode
        return env


class Moment(NamedTuple):
    """An episode after a tick."""

    tick: int
    fitness: float
    done: bool
    success: bool
    inputs: Floats
    outputs: Floats
    values: Floats
    frame: Any
    vision: Any


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


class EnvHost(Host):
    """Job j is course `j % courses` for network `j // courses`. With no networks, actions are random."""

    def __init__(self, recipe: EnvRecipe, arguments: dict[str, Any], max_ticks: int, one_output: bool) -> None:
        if recipe.script:
            os.chdir(recipe.script.path.parent)
        seed_globals(0)
        self._module = recipe.script and run_script(*recipe.script)
        self._recipe, self._arguments, self.max_ticks = recipe, arguments, max_ticks
        self._drawn = False
        self.renew()
        self.flatten, self.decode = flattener(self.env.observation_space), actions(self.env.action_space, one_output)[1]
        self._inputs = gymnasium.spaces.flatdim(self.env.observation_space)
        self._threshold = recipe.spec.reward_threshold if recipe.spec else None
        Policy.prepare()

    @property
    def env(self) -> gymnasium.Env[Any, Any]:
        return self._instances.env

    def renew(self) -> None:
        """Go on with an instance that comes straight from the constructor."""
        self._instances = Instances(self._construct)

    def _construct(self) -> gymnasium.Env[Any, Any]:
        seed_globals(0)
        return self._recipe.make(self._module, self._arguments, self.max_ticks, self._drawn)

    def load(self, networks: Networks | None, seeds: list[int]) -> None:
        self.policy, self.seeds = networks and Policy(networks), seeds

    def episode(self, seed: int, traced: bool = True) -> Iterator[tuple[Any, Any, int, float, bool, dict[str, Any]]]:
        """After each tick, or only the last: the inputs, the action, the ticks, the fitness, `done`, and the info."""
        self.seed = seed
        env = self._instances.unused()
        self.pulse += 1
        policy = self.policy
        flatten = self.flatten
        decode = self.decode
        fitness = 0.0
        seed_globals(seed)
        if policy is None:
            env.action_space.seed(seed)
        observation = self._first_observation(env.reset(seed=seed))
        for tick in range(1, self.max_ticks + 1):
            inputs = flatten(observation)
            action = env.action_space.sample() if policy is None else decode(policy.outputs, policy.respond(inputs))
            result = env.step(action)
            try:
                observation, reward, ended, cut, info = result
                fitness += float(reward)
            except (TypeError, ValueError):
                raise InputError(
                    f"{self._recipe.name}.step must return (observation, reward, terminated, truncated, info), with a "
                    f"number as the reward. With seed {seed} at tick {tick}, it returned {result!r:.300}"
                ) from None
            self.pulse += 1
            if ended or cut or tick == self.max_ticks:
                break
            if traced:
                yield inputs, action, tick, fitness, False, info
        yield inputs, action, tick, fitness, True, info

    def _first_observation(self, result: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError(f"{self._recipe.name}.reset must return (observation, info), not {result!r:.300}")
        if (shape := np.shape(self.flatten(result[0]))) != (self._inputs,):
            raise InputError(
                f"{self._recipe.name}.observation_space has {self._inputs} numbers, but the observation in reset's "
                f"(observation, info) has the shape {shape}."
            )
        return result[0]

    def _succeeded(self, fitness: float, info: dict[str, Any]) -> bool:
        return bool(info.get("is_success", self._threshold is not None and fitness >= self._threshold))

    def play(self, begin: int, end: int) -> list[tuple[float, int, bool]]:
        results = []
        for job in range(begin, end):
            genome, course = divmod(job, len(self.seeds))
            if self.policy:
                self.policy.become(genome)
            ((_, _, ticks, fitness, _, info),) = self.episode(self.seeds[course], traced=False)
            results.append((fitness, ticks, self._succeeded(fitness, info)))
        return results

    def observations(self, seeds: list[int], most: int) -> Floats:
        """What a random player sees, for up to `most` ticks on each seed."""
        self.policy = None
        rows = [np.array(tick[0]) for seed in seeds for _, tick in zip(range(most), self.episode(seed), strict=False)]
        return np.array(rows, np.float32)

    def begin_replay(self, networks: Networks | None, seed: int) -> None:
        if not self._drawn:
            self._drawn = True
            self.renew()
        self.load(networks, [seed])
        self._ticks = self.episode(seed)

    def advance(self, ticks: int) -> Moment:
        """Play at least one more tick of the replay, and draw the last."""
        *_, (_, (inputs, _, tick, fitness, done, info)) = zip(range(ticks), self._ticks, strict=False)
        try:
            frame = self.env.render()
        except NotImplementedError:
            frame = None
        answer = (self.policy.outputs.copy(), self.policy.values()) if self.policy else (np.zeros(0, np.float32),) * 2
        seen = np.array(inputs, np.float32), *answer
        return Moment(
            tick, fitness, done, done and self._succeeded(fitness, info), *seen, frame, info.get("vision", ())
        )

    def run(self, inspection: Any) -> Any:
        """Call `inspection(self)`."""
        return inspection(self)
