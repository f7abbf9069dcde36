"""Looking for faults in a Gymnasium environment. This runs in a worker."""

import time
from itertools import islice
from typing import Any

import numpy as np

from evolve.arenas.environment.host import EnvHost

TRACED_TICKS, TRACE_SECONDS, ENDING_SECONDS = 300, 1.0, 5.0
SLOW_STEP, IDLE_SHARE = 0.002, 0.5
LARGE_INPUT = 1e6


def _trace(host: EnvHost, seed: int, ticks: int = TRACED_TICKS, seconds: float = np.inf) -> Any:
    """Each tick's inputs and fitness under a random player, who also follows the seed."""
    rows, deadline = [], time.monotonic() + seconds
    for inputs, _, _, fitness, _, _ in islice(host.episode(seed), ticks):
        rows.append([*np.ravel(inputs).tolist(), fitness])
        if time.monotonic() > deadline:
            break
    return np.array(rows, np.float64)


def inspect_environment(host: EnvHost) -> tuple[list[str], list[str], Any]:
    """The faults, the notes, and a sample of inputs."""
    faults, notes, host.policy = [], [], None
    began, worked = time.perf_counter(), time.process_time()
    first = _trace(host, 1, seconds=TRACE_SECONDS)
    wall, busy = time.perf_counter() - began, time.process_time() - worked
    if wall / len(first) > SLOW_STEP and busy < IDLE_SHARE * wall and _sleeps(host):
        faults.append(
            f"A step waits for {wall / len(first) * 1000:.0f} ms: a frame limiter? Take out clock.tick or sleep."
        )
    _trace(host, 2, len(first))
    again = _trace(host, 1, len(first))
    host.renew()
    if not all(np.array_equal(first, trace, equal_nan=True) for trace in (again, _trace(host, 1, len(first)))):
        faults.append(
            "The same seed gives different episodes. Call super().reset(seed=seed), draw from self.np_random, "
            "and keep what changes on self, not in globals or on the class."
        )
    if not np.isfinite(first).all():
        faults.append(f"{'A reward' if np.isfinite(first[:, :-1]).all() else 'An observation'} is NaN or infinite.")
    elif (size := np.abs(first[:, :-1]).max()) > LARGE_INPUT:
        notes.append(f"An observation reaches {size:.3g}. Networks work in float32, with about 7 digits.")
    if not faults:
        notes += _ending_notes(host)
    host.begin_replay(None, 1)
    frame = host.advance(1).frame
    if frame is None:
        notes.append('render() gives no frame for render_mode="rgb_array", so the viewer will show only the network.')
    elif np.ndim(frame) != 3 or np.shape(frame)[2] not in (3, 4):
        faults.append(f"render() must give an array shaped (height, width, 3), not {np.shape(frame)}.")
    return faults, notes, first[:, :-1]


def _sleeps(host: EnvHost) -> bool:
    """Whether nearly every step is slow. On a busy machine only the odd one is."""
    times = [time.perf_counter() for _ in islice(host.episode(1), 12)]
    return len(times) < 3 or bool(np.median(np.diff(times)) > SLOW_STEP)


def _ending_notes(host: EnvHost) -> list[str]:
    ticks = [len(_trace(host, seed, host.max_ticks, ENDING_SECONDS)) for seed in range(3)]
    if min(ticks) < host.max_ticks or host.env.spec:
        return []
    return [f"No episode ended by itself. Each is cut off at options.max_ticks ({host.max_ticks:,})."]
