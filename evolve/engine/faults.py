"""Calling compiled rules from Python: a failure gets its file, line and seed, and a long loop can be stopped."""

import dis
import linecache
import time
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from evolve.compiled import polling
from evolve.compiled.status import DIVIDED, find_place
from evolve.compiled.vectors import LANES
from evolve.errors import EvolveError, log
from evolve.game import Episode
from evolve.game.state import state_dtype

Result = TypeVar("Result")
Place = tuple[str, int]

EPISODE = state_dtype(Episode)
STATUS_BYTES = 4 * LANES
"""A block of states ends with an int32 for each lane, where checked rules leave the status of a failure."""
STALLED_SECONDS = 0.5
WARNING_SECONDS = 5.0

functions_at: dict[int, tuple[CodeType, ...]] = {}
"""The Python functions behind the address of each checked game or baseline."""


class RuleError(EvolveError):
    """A game's rules have failed. `finding` says how and where."""

    def __init__(self, finding: str) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return f"{self.finding}\nOnce the rules are fixed, a run can resume."


class BadField(Exception):
    """Compiled code raises this with the name of a field of `Episode`, and what that field must hold."""


class EndlessLoop(Exception):
    """Gives up on a rule that is still running. The message says on what grounds."""


def never_stop() -> None:
    """The check of a caller that only signals can stop."""


class Supervisor:
    """Calls the kernels that run one machine's rules on one block of states.

    `check` is called many times a second while a checked rule runs long, and whatever it raises is passed on. A rule
    that has not returned after `patience` seconds has failed. With no patience, only `polling.MAX_TURNS` is a limit.
    """

    def __init__(
        self,
        machine: Any,
        block: NDArray[np.uint8],
        check: Callable[[], None] = never_stop,
        patience: float | None = None,
    ) -> None:
        self._machine = machine
        self._block = block
        self._check = check
        self._patience = patience
        self._progress: bytes | None = None
        self._progress_time = 0.0
        self._loop = 0
        self._stopping = False
        self._warned = False

    def call(self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Return `kernel(*arguments)`. Raise RuleError if the rules fail."""
        self._progress = None
        self._stopping = False
        polling.listen(self._on_poll)
        try:
            return kernel(*arguments)
        except EndlessLoop as error:
            raise RuleError(self._located(str(error), self._place(self._loop))) from None
        except BaseException as error:
            if isinstance(error, Exception) and not self._stopping:
                raise RuleError(self._describe(error)) from None
            if self._stalled_seconds() > STALLED_SECONDS:
                log.warning("%s", self._located("A rule was stopped in a loop", self._place(self._loop)))
            raise
        finally:
            polling.listen(None)

    def _on_poll(self, place: int, turns: int) -> None:
        progress = b"".join(self._column(name).tobytes() for name in ("seed", "tick", "query"))
        moved = self._progress not in (None, progress)
        if progress != self._progress:
            self._progress = progress
            self._progress_time = time.monotonic()
            self._loop = 0
        if turns or not self._loop:
            self._loop = place or self._loop
        if turns >= polling.shared.max_turns:
            raise EndlessLoop(f"A rule is taken to be endless after {polling.shared.max_turns:,} turns of its loops")
        stalled = self._stalled_seconds()
        if self._patience is not None and stalled > self._patience:
            raise EndlessLoop(f"A rule has not returned in {self._patience:g} s")
        if self._patience is None and stalled > WARNING_SECONDS and not self._warned:
            self._warned = True
            log.warning("A rule has been in a loop for %.0f s.%s", stalled, _quote(self._place(self._loop)))
        if self._patience is not None and not moved:
            return  # The caller wants to know whether this loop ends, so its deadline waits.
        self._stopping = True
        self._check()
        self._stopping = False

    def _stalled_seconds(self) -> float:
        return 0.0 if self._progress is None else time.monotonic() - self._progress_time

    def _column(self, field: str) -> NDArray[Any]:
        assert EPISODE.fields is not None
        kind, offset = EPISODE.fields[field][:2]
        return self._block[offset * LANES : (offset + kind.itemsize) * LANES].view(kind)

    @property
    def _statuses(self) -> NDArray[np.int32]:
        return self._block[-STATUS_BYTES:].view(np.int32)

    @property
    def _functions(self) -> tuple[CodeType, ...]:
        return functions_at.get(self._machine.rules, ()) + functions_at.get(self._machine.baseline, ())

    def _place(self, status: int) -> Place | None:
        return find_place(status, self._functions)

    def _describe(self, error: Exception) -> str:
        lane = int(np.argmax(self._statuses != 0))
        status = int(self._statuses[lane])
        if status > 0 and status & DIVIDED:
            error = ZeroDivisionError("division by zero")
        if isinstance(error, BadField):
            field, demand = error.args
            return self._located(f"state.{field} is {self._column(field)[lane]}, but {demand}", self._writer_of(field))
        return self._located(f"The rules raised {error!r}", self._place(status))

    def _writer_of(self, field: str) -> Place | None:
        """The first line of the game's own that assigns `field`."""
        for code in self._functions:
            for instruction in dis.get_instructions(code):
                if instruction.opname == "STORE_ATTR" and instruction.argval == field and instruction.positions:
                    return code.co_filename, instruction.positions.lineno or code.co_firstlineno
        return None

    def _located(self, what: str, place: Place | None) -> str:
        """`what`, with the seed and tick of the first lane that has failed. The lanes' statuses are then cleared."""
        for lane in np.flatnonzero(self._statuses)[:1]:
            what += f", with seed {self._column('seed')[lane]} at tick {self._column('tick')[lane]}"
        self._statuses[:] = 0
        return f"{what}.{_quote(place)}"


def _quote(place: Place | None) -> str:
    if place is None:
        return ""
    file, line = place
    linecache.checkcache(file)
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'
