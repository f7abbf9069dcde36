"""A user's neat-python fitness function as an arena."""

import inspect
import os
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from evolve.arenas.arena import Arena, Findings, Player
from evolve.arenas.matches import Matches, MatchResults
from evolve.arenas.replay import Replay
from evolve.arenas.script.host import FitnessCall, FitnessFunction, ScriptHost
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import ProcessPool
from evolve.errors import InputError
from evolve.game import Options, Port
from evolve.interop.objects import load_config, to_network
from evolve.network.networks import Networks
from evolve.user_code.importing import read_script, run_script


class FunctionOptions(Options):
    neat_config: str = ""
    """The text of the config that the function is given. `--neat-config` fills this in."""


def scores_whole_population(function: Any) -> bool:
    """Whether a function takes all genomes at once. Its first parameter's name tells, or else its use of `fitness`."""
    parameters = list(inspect.signature(function).parameters)
    if len(parameters) < 2:
        raise InputError(f"{function.__name__} must take (genomes, config) or (genome, config).")
    first = parameters[0].lower()
    if first.endswith("s") or "pop" in first or "list" in first:
        return True
    return first not in ("genome", "g", "individual") and "fitness" in function.__code__.co_names


class ScriptArena(Arena):
    """A match's reward is the fitness that the function gives. There are no ticks and no successes.

    A function of one genome is called once for each match. A function of a whole population is called once for each
    seed, with all the networks that play that seed, in the order of their indices.
    """

    has_own_window = True

    def __init__(self, function: FitnessFunction, options: FunctionOptions, context: ExecutionContext) -> None:
        if not options.neat_config:
            raise InputError(f"{function.name} is a neat-python fitness function, so it needs --neat-config FILE.")
        genome_config = load_config(options.neat_config).genome_config
        self.name = function.name
        self.options = options
        self.context = context
        self.inputs = tuple(Port(f"input {n}") for n in range(genome_config.num_inputs))
        self.outputs = tuple(Port(f"output {n}") for n in range(genome_config.num_outputs))
        self.divisible = not function.whole
        self._function = function
        self._recurrent = not genome_config.feed_forward
        make_host = partial(ScriptHost, function, options.neat_config)
        self._pool = ProcessPool(make_host, context, sources=function.sources)

    @property
    def fingerprint(self) -> str:
        return self._function.sources.fingerprint()

    def warm_up(self, networks: Networks) -> None:
        self._pool.start(1 if self._function.whole else self.context.threads.count)

    def play_matches(self, player: Player, matches: Matches, metrics: bool = False) -> MatchResults:
        assert not isinstance(player, str), "A fitness function has no baselines."
        seeds = matches.seeds[matches.seed_index].tolist()
        episodes = list(zip(seeds, matches.players[:, 0].tolist(), strict=True))
        calls = self._calls_for(episodes)
        setup = partial(ScriptHost.load_calls, networks=player, calls=calls)
        results = self._pool.map(ScriptHost.make_call, len(calls), setup)
        fitness_by_episode = {}
        for (seed, networks), fitnesses in zip(calls, results, strict=True):
            for network, fitness in zip(networks, fitnesses, strict=True):
                fitness_by_episode[seed, network] = fitness
        rewards = np.array([fitness_by_episode[episode] for episode in episodes], np.float64)
        return MatchResults(
            rewards=rewards[:, np.newaxis],
            ticks=np.zeros(matches.size, np.int32),
            success=np.zeros(matches.size, np.bool_),
            metrics={},
        )

    def _calls_for(self, episodes: list[tuple[int, int]]) -> list[FitnessCall]:
        """The calls that score these pairs of a seed and a network. No call is given a network twice."""
        if not self._function.whole:
            return [(seed, [network]) for seed, network in episodes]
        networks_by_seed = defaultdict(set)
        for seed, network in episodes:
            networks_by_seed[seed].add(network)
        return [(seed, sorted(networks)) for seed, networks in networks_by_seed.items()]

    def replay(self, player: Player, seed: int) -> Replay:
        raise InputError("A fitness function cannot be recorded. Without --record, watch calls its file's play(net).")

    def show(self, network: Networks) -> None:
        """Call the file's own `play(net)` in this process, where it can open its own window."""
        path = self._function.path
        os.chdir(path.parent)
        play = getattr(run_script(path, read_script(path)), "play", None)
        if not callable(play):
            raise InputError(
                f"To watch this run, define play(net) in {path}. It gets the champion as a neat-python network."
            )
        play(to_network(network, self._recurrent))

    def inspect(self) -> Findings:
        raise InputError("A fitness function cannot be checked. Check its config: evolve check FILE")

    def close(self) -> None:
        self._pool.close()
