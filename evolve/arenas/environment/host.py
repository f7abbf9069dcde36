"""A Gymnasium environment inside a worker. It plays one episode at a time, since such games often share globals."""

import os
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from evolve.arenas.environment.factory import Env, EnvFactory
from evolve.arenas.environment.instances import Instances
from evolve.arenas.environment.spaces import action_mapping, flattener
from evolve.arenas.matches import Matches
from evolve.backends.local.worker import Host
from evolve.errors import InputError
from evolve.game import Floats
from evolve.network.networks import Networks
from evolve.network.single_policy import Policy
from evolve.user_code.importing import run_script
from evolve.user_code.isolation import seed_globals

EPISODE_RESULT = np.dtype([("fitness", np.float64), ("ticks", np.int32), ("success", np.bool_)])


class Step(NamedTuple):
    """One step of an episode."""

    inputs: Any
    """The flat observation that the action answered."""
    action: Any
    tick: int
    """How many steps have been taken, with this one."""
    fitness: float
    """The sum of the rewards so far."""
    done: bool
    info: dict[str, Any]


class ReplayState(NamedTuple):
    """What the viewer needs of an episode after a tick."""

    tick: int
    fitness: float
    done: bool
    success: bool
    inputs: Floats
    outputs: Floats
    values: Floats
    """The network's scaled inputs, and then its nodes."""
    frame: Any
    """What `render` gave, or None."""
    vision: Any
    """The lines in `info["vision"]`."""


class EnvHost(Host):
    """Plays episodes with `policy`. While that is None, the actions are random."""

    def __init__(self, factory: EnvFactory, arguments: dict[str, Any], max_ticks: int, one_output: bool) -> None:
        self.max_ticks = max_ticks
        self.policy: Policy | None = None
        self._factory = factory
        self._arguments = arguments
        self._renders = False
        self._module = None
        seed_globals(0)
        if factory.script:
            os.chdir(factory.script.path.parent)
            self._module = run_script(factory.script.path, factory.script.source)
        self.renew()
        self._flatten = flattener(self.env.observation_space)
        self._decode = action_mapping(self.env.action_space, one_output).decode
        self._input_count = gymnasium.spaces.flatdim(self.env.observation_space)
        Policy.prepare()

    @property
    def env(self) -> Env:
        return self._instances.env

    def renew(self) -> None:
        """Go on with an instance that comes straight from the constructor."""
        self._instances = Instances(self._construct)

    def _construct(self) -> Env:
        seed_globals(0)
        return self._factory.make(self._module, self._arguments, self.max_ticks, self._renders)

    def use_networks(self, networks: Networks | None) -> None:
        """Let the first of `networks` play from now on. With None, a random player does."""
        self.policy = None if networks is None else Policy(networks)

    # Episodes

    def episode(self, seed: int, every_step: bool = True) -> Iterator[Step]:
        """Play one episode, and yield every step, or else only the last."""
        self.seed = seed
        env = self._instances.unused()
        self.progress += 1
        policy = self.policy
        flatten = self._flatten
        decode = self._decode
        fitness = 0.0
        seed_globals(seed)
        if policy is None:
            env.action_space.seed(seed)
        observation = self._first_observation(env.reset(seed=seed))
        for tick in range(1, self.max_ticks + 1):
            inputs = flatten(observation)
            if policy is None:
                action = env.action_space.sample()
            else:
                largest = policy.respond(inputs)
                action = decode(policy.outputs, largest)
            result = env.step(action)
            try:
                observation, reward, terminated, truncated, info = result
                fitness += float(reward)
            except (TypeError, ValueError):
                raise InputError(
                    f"{self._factory.name}.step must return (observation, reward, terminated, truncated, info), with a "
                    f"number as the reward. With seed {seed} at tick {tick}, it returned {result!r:.300}"
                ) from None
            self.progress += 1
            if terminated or truncated or tick == self.max_ticks:
                break
            if every_step:
                yield Step(inputs, action, tick, fitness, done=False, info=info)
        yield Step(inputs, action, tick, fitness, done=True, info=info)

    def _first_observation(self, result: Any) -> Any:
        """The observation in what `reset` returned."""
        name = self._factory.name
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError(f"{name}.reset must return (observation, info), not {result!r:.300}")
        observation, _ = result
        shape = np.shape(self._flatten(observation))
        if shape != (self._input_count,):
            raise InputError(
                f"{name}.observation_space has {self._input_count} numbers, but the observation in reset's "
                f"(observation, info) has the shape {shape}."
            )
        return observation

    def _succeeded(self, last: Step) -> bool:
        threshold = self._factory.reward_threshold
        reached_threshold = threshold is not None and last.fitness >= threshold
        return bool(last.info.get("is_success", reached_threshold))

    def random_observations(self, seeds: list[int], most_ticks: int) -> Floats:
        """What a random player sees, for up to `most_ticks` on each seed. There is a row for each tick."""
        self.use_networks(None)
        rows = [np.array(step.inputs) for seed in seeds for step in islice(self.episode(seed), most_ticks)]
        return np.array(rows, np.float32)

    # Matches

    def load_matches(self, networks: Networks | None, matches: Matches) -> None:
        """Keep a table for `play_match`."""
        self.use_networks(networks)
        self._players: list[int] = matches.players[:, 0].tolist()
        self._seeds: list[int] = matches.seeds[matches.seed_index].tolist()

    def play_match(self, row: int) -> tuple[float, int, bool]:
        """Play one match of the loaded table. The result is a row of EPISODE_RESULT, which is quick to send."""
        if self.policy:
            self.policy.become(self._players[row])
        (last,) = self.episode(self._seeds[row], every_step=False)
        return last.fitness, last.tick, self._succeeded(last)

    # Replays

    def begin_replay(self, networks: Networks | None, seed: int) -> None:
        """Start an episode for `advance_replay`, in an instance that can draw."""
        if not self._renders:
            self._renders = True
            self.renew()
        self.use_networks(networks)
        self._replay = self.episode(seed)

    def advance_replay(self, ticks: int) -> ReplayState:
        """Play up to `ticks` more, and draw the last. The episode must not have ended."""
        (step,) = deque(islice(self._replay, ticks), maxlen=1)
        try:
            frame = self.env.render()
        except NotImplementedError:
            frame = None
        nothing = np.zeros(0, np.float32)
        return ReplayState(
            tick=step.tick,
            fitness=step.fitness,
            done=step.done,
            success=step.done and self._succeeded(step),
            inputs=np.array(step.inputs, np.float32),
            outputs=self.policy.outputs.copy() if self.policy else nothing,
            values=self.policy.values() if self.policy else nothing,
            frame=frame,
            vision=step.info.get("vision", ()),
        )
