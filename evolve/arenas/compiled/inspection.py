"""Looking for faults in a compiled game by playing it: thoroughly for `evolve check`, and quickly before training."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from evolve.arenas.arena import Findings
from evolve.arenas.compiled.compiled_game import FINISH, OBSERVE, STEP
from evolve.arenas.compiled.drawing_check import drawing_faults
from evolve.arenas.compiled.faults import RuleError
from evolve.arenas.compiled.replay import CompiledReplay
from evolve.arenas.compiled.stepper import EpisodeStepper
from evolve.backends.local.context import ExecutionContext
from evolve.compiled.cache import cache_folder
from evolve.compiled.fingerprint import fingerprint
from evolve.compiled.guards import Checks
from evolve.errors import InputError, log
from evolve.game import Floats
from evolve.seeds import evaluation_seeds

if TYPE_CHECKING:
    from evolve.arenas.compiled.arena import CompiledArena

QUICK_SECONDS = 1.0
FULL_SECONDS = 3.0
STAGE_SECONDS = 3.0
"""A stage of an inspection is given up once it has overrun its own time by this much."""
PATIENCE_SECONDS = 10.0
"""`evolve check` fails a rule that takes this long to return."""

MOST_EPISODES = 200
KEPT_INPUTS = 2000
LONGEST_HOLD = 7
"""The most queries for which a random player repeats an answer."""
COMPARED_TICKS = 1000
LARGE_INPUT = 50.0
SMALL_INPUT = 0.005

# The small evolution that takes the rules to states which only a good player reaches.
POPULATION = 256
PARENTS = 16
MUTATION_SIZE = 0.3
MOST_GENERATIONS = 200


class OutOfTime(Exception):
    """A stage of an inspection has taken too long. That is no fault of the game's."""


def time_limit(context: ExecutionContext, seconds: float) -> AbstractContextManager[None]:
    """Within this block, work in `context` raises OutOfTime once `seconds` have passed."""
    deadline = time.monotonic() + seconds

    def check_deadline() -> None:
        if time.monotonic() > deadline:
            raise OutOfTime

    return context.also_checking(check_deadline)


def inspect_thoroughly(arena: CompiledArena) -> Findings:
    """Play the game with every check, and draw it. From now on, `arena` too fails a rule that does not return."""
    strict = arena.with_checks(Checks.OVERFLOW)
    strict.oversight.patience = PATIENCE_SECONDS
    arena.oversight.patience = PATIENCE_SECONDS
    return _Inspection(strict).run(FULL_SECONDS, thorough=True)


def try_out(arena: CompiledArena) -> None:
    """Look briefly for faults that training would not notice. A version of a game that has passed is not tried again.

    Raises:
        InputError: The game has a fault.
    """
    passed = cache_folder() / "checked" / fingerprint(arena.fingerprint, arena.option_values)
    with suppress(OSError):
        if passed.exists():
            return
    log.info("Giving this version of %s a quick trial.", arena.name)
    findings = _Inspection(arena.with_checks(Checks.SAFETY)).run(QUICK_SECONDS, thorough=False)
    if findings.faults:
        raise InputError("\n  ".join([f"{arena.name} fails its check:", *findings.faults]))
    with suppress(OSError):
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.touch()


class _Inspection:
    """The stages of one inspection. Each adds to `faults` and `notes`, and none runs once there is a fault."""

    def __init__(self, arena: CompiledArena) -> None:
        self.arena = arena
        self.network = arena.random_networks(1)
        self.faults: list[str] = []
        self.notes: list[str] = []
        self.seen_inputs: list[Floats] = []

    def run(self, seconds: float, thorough: bool) -> Findings:
        """A thorough inspection also plays the baselines, trains for a moment, and draws the game."""
        arena = self.arena
        players: list[str | None] = [None, *arena.baselines] if thorough else [None]
        self._compile(players)
        try:
            with time_limit(arena.context, seconds + STAGE_SECONDS):
                self._watch_queries(players, seconds / 2)
            if not self.faults:
                with time_limit(arena.context, STAGE_SECONDS):
                    self._compare_episodes()
            if thorough and not self.faults:
                with suppress(OutOfTime), time_limit(arena.context, seconds / 2):
                    self._evolve_players()
                with time_limit(arena.context, STAGE_SECONDS):
                    self.faults += drawing_faults(arena.replay(self.network, 0), len(arena.outputs))
        except RuleError as error:
            self.faults.append(error.finding)
        except OutOfTime:
            self.notes.append("The game is too slow, or its episodes are too long, for every check to be made.")
        self._note_input_sizes()
        return Findings(self.faults, self.notes)

    def _compile(self, players: list[str | None]) -> None:
        """Compile everything, with no rule run, so that no stage's time is spent on it."""
        for player in players:  # A typing error is the clearest report, so it comes first.
            self.arena.compiled(player)
        self.arena.warm_up(self.network)
        EpisodeStepper.prepare(self.arena.compiled())
        CompiledReplay.prepare(self.arena.compiled(), self.network)

    def _watch_queries(self, players: list[str | None], seconds: float) -> None:
        """Look at the inputs of every query of these baselines, for about `seconds`. None is a random player."""
        arena = self.arena
        max_ticks = arena.options.max_ticks
        deadline = time.monotonic() + seconds
        ends_early = False
        for seed, player in zip(range(MOST_EPISODES), cycle(players)):
            stepper = EpisodeStepper(arena.compiled(player), arena.game, seed, arena.supervise)
            episode_deadline = min(deadline, time.monotonic() + seconds / 2)
            for inputs in self._queries(stepper, player, seed):
                if not np.isfinite(inputs).all():
                    name = arena.inputs[int(np.argmin(np.isfinite(inputs)))].name
                    self.faults.append(
                        f"Input {name!r} is not finite, or observe does not write it (it would keep another episode's "
                        f"value), with seed {seed} at tick {stepper.state.tick}."
                    )
                    return
                if len(self.seen_inputs) < KEPT_INPUTS:
                    self.seen_inputs.append(inputs.copy())
                if time.monotonic() > episode_deadline:
                    break
            if stepper.state.done and stepper.state.tick < max_ticks:
                ends_early = True
            if time.monotonic() > deadline:
                break
        if not ends_early:
            self.notes.append(f"No episode ended before max_ticks ({max_ticks:,}), so the game's length is fixed.")

    def _queries(self, stepper: EpisodeStepper, player: str | None, seed: int) -> Iterator[Floats]:
        """Play an episode, and yield the inputs of each query before it is answered."""
        random = np.random.default_rng(seed)
        lows = [port.low or 0 for port in self.arena.outputs]
        highs = [1 if port.high is None else port.high for port in self.arena.outputs]
        hold = 1 + seed % LONGEST_HOLD
        asked = 0
        while not stepper.state.done:
            stepper.inputs[:] = np.nan  # This shows any input that the rules do not write.
            stepper.do(OBSERVE)
            yield stepper.inputs
            if player:
                stepper.ask_baseline()
            elif asked % hold == 0:
                stepper.outputs[:] = random.uniform(lows, highs)
            stepper.do(STEP)
            asked += 1
        stepper.do(FINISH)

    def _compare_episodes(self) -> None:
        """See that a seed always gives the same episode, whatever was played before it."""
        arena = self.arena
        networks = arena.random_networks(8)
        seeds = evaluation_seeds(0, 4)
        fitness = arena.play(networks, seeds).fitness
        reversed_fitness = arena.play(networks, seeds[::-1].copy()).fitness
        same_fitness = np.array_equal(fitness, reversed_fitness[:, ::-1], equal_nan=True)

        first = arena.replay(networks, 0)  # States can show a difference that poor players' scores hide.
        second = arena.replay(networks, 0)
        first.advance(COMPARED_TICKS)
        second.advance(COMPARED_TICKS)
        same_states = first.states.tobytes() == second.states.tobytes()

        if not (same_fitness and same_states):
            self.faults.append(
                "The same seed gives different episodes. Draw with random(state) and its kin, not np.random."
            )
        if not np.isfinite(fitness).all():
            self.notes.append("Some episodes end with a fitness that is NaN or infinite. Such genomes rank last.")

    def _evolve_players(self) -> None:
        """Train for a moment, so that the rules meet states that only a good player reaches."""
        random = np.random.default_rng(0)
        shape = POPULATION, len(self.network.parameters)
        parameters = random.standard_normal(shape, np.float32)
        for generation in range(MOST_GENERATIONS):
            scores = self.arena.play(self.network.with_parameters(parameters), np.array([generation]))
            parents = parameters[np.argsort(-scores.fitness[:, 0])[:PARENTS]]
            parameters = np.tile(parents, (POPULATION // PARENTS, 1))
            parameters[PARENTS:] += MUTATION_SIZE * random.standard_normal(shape, np.float32)[PARENTS:]

    def _note_input_sizes(self) -> None:
        """Name the inputs that reach a network far larger or smaller than 1."""
        if not self.seen_inputs:
            return
        scaling = self.arena.scaling((-1, 1))[: len(self.arena.inputs)]
        scaled = np.array(self.seen_inputs) * scaling["gain"] + scaling["offset"]
        for port, size in zip(self.arena.inputs, np.abs(scaled).max(axis=0).tolist(), strict=True):
            if size > LARGE_INPUT or 0 < size < SMALL_INPUT:
                self.notes.append(
                    f"Input {port.name!r} reaches {size:.3g}. Scale it to about -1..1, or give its Port a range."
                )
