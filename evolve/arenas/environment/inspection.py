"""Looking for faults in a Gymnasium environment. This runs in a worker."""

import math
import time
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.arenas.arena import Findings
from evolve.arenas.environment.host import EnvHost

SEED = 1
OTHER_SEED = 2
TRACED_TICKS = 300
TRACE_SECONDS = 1.0
ENDING_SECONDS = 5.0
ENDING_EPISODES = 3
TIMED_STEPS = 12
SLOW_STEP_SECONDS = 0.002
LEAST_BUSY_SHARE = 0.5
"""A slow game that uses less of the processor than this is waiting for something."""
LARGE_INPUT = 1e6


class _Trace(NamedTuple):
    """The start of an episode under a random player, whose actions also follow the seed. Each tick has a row."""

    inputs: NDArray[np.float64]
    fitness: NDArray[np.float64]

    @property
    def ticks(self) -> int:
        return len(self.fitness)

    def same_as(self, other: "_Trace") -> bool:
        same_inputs = np.array_equal(self.inputs, other.inputs, equal_nan=True)
        return same_inputs and np.array_equal(self.fitness, other.fitness, equal_nan=True)


def inspect_environment(host: EnvHost) -> Findings:
    """Play a few random episodes, and report what would make training or watching go wrong."""
    findings = Findings(faults=[], notes=[])
    host.use_networks(None)
    first = _check_speed(host, findings)
    _check_repeatable(host, first, findings)
    _check_numbers(first, findings)
    if not findings.faults:
        _check_ending(host, findings)
    _check_rendering(host, findings)
    return findings


def _trace(host: EnvHost, seed: int, most_ticks: int, most_seconds: float = math.inf) -> _Trace:
    inputs = []
    fitness = []
    deadline = time.monotonic() + most_seconds
    for step in islice(host.episode(seed), most_ticks):
        inputs.append(np.ravel(step.inputs).tolist())
        fitness.append(step.fitness)
        if time.monotonic() > deadline:
            break
    return _Trace(np.array(inputs, np.float64), np.array(fitness, np.float64))


def _check_speed(host: EnvHost, findings: Findings) -> _Trace:
    """Look for a frame limiter while the first trace is made, and return that trace."""
    clock_began = time.perf_counter()
    processor_began = time.process_time()
    trace = _trace(host, SEED, TRACED_TICKS, TRACE_SECONDS)
    seconds = time.perf_counter() - clock_began
    busy_seconds = time.process_time() - processor_began
    step_seconds = seconds / trace.ticks
    if step_seconds > SLOW_STEP_SECONDS and busy_seconds < LEAST_BUSY_SHARE * seconds and _most_steps_are_slow(host):
        findings.faults.append(
            f"A step waits for {step_seconds * 1000:.0f} ms: a frame limiter? Take out clock.tick or sleep."
        )
    return trace


def _most_steps_are_slow(host: EnvHost) -> bool:
    """On a busy machine, only the odd step is slow."""
    times = [time.perf_counter() for _ in islice(host.episode(SEED), TIMED_STEPS)]
    return len(times) < 3 or bool(np.median(np.diff(times)) > SLOW_STEP_SECONDS)


def _check_repeatable(host: EnvHost, first: _Trace, findings: Findings) -> None:
    """The first episode must come again after another one, and in a new instance."""
    _trace(host, OTHER_SEED, first.ticks)
    after_another = _trace(host, SEED, first.ticks)
    host.renew()
    in_new_instance = _trace(host, SEED, first.ticks)
    if not (first.same_as(after_another) and first.same_as(in_new_instance)):
        findings.faults.append(
            "The same seed gives different episodes. Call super().reset(seed=seed), draw from self.np_random, "
            "and keep what changes on self, not in globals or on the class."
        )


def _check_numbers(trace: _Trace, findings: Findings) -> None:
    largest = np.abs(trace.inputs).max()
    if not np.isfinite(trace.inputs).all():
        findings.faults.append("An observation is NaN or infinite.")
    elif not np.isfinite(trace.fitness).all():
        findings.faults.append("A reward is NaN or infinite.")
    elif largest > LARGE_INPUT:
        findings.notes.append(f"An observation reaches {largest:.3g}. Networks work in float32, with about 7 digits.")


def _check_ending(host: EnvHost, findings: Findings) -> None:
    lengths = [_trace(host, seed, host.max_ticks, ENDING_SECONDS).ticks for seed in range(ENDING_EPISODES)]
    if min(lengths) >= host.max_ticks and not host.env.spec:
        findings.notes.append(f"No episode ended by itself. Each is cut off at options.max_ticks ({host.max_ticks:,}).")


def _check_rendering(host: EnvHost, findings: Findings) -> None:
    host.begin_replay(None, SEED)
    frame = host.advance_replay(1).frame
    if frame is None:
        findings.notes.append(
            'render() gives no frame for render_mode="rgb_array", so the viewer will show only the network.'
        )
    elif np.ndim(frame) != 3 or np.shape(frame)[2] not in (3, 4):
        findings.faults.append(f"render() must give an array shaped (height, width, 3), not {np.shape(frame)}.")
