"""Calling compiled rules from Python: a failure gets its file, line and seed, and a long loop can be stopped."""

import dis
import linecache
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from evolve.compiled import polling
from evolve.compiled.internals import STATUS_PYTHON_ERROR
from evolve.compiled.status import DIVIDED, find_place
from evolve.compiled.vectors import LANES
from evolve.errors import EvolveError, log
from evolve.game import Episode
from evolve.game.state import state_dtype

Result = TypeVar("Result")
Place = tuple[str, int]
"""A file and a line."""

EPISODE = state_dtype(Episode)
STATUS_BYTES = 4 * LANES
"""A block of states ends with an int32 for each lane, where checked rules leave the status of a failure."""
STALLED_SECONDS = 0.5
"""A rule that is stopped after this long in one loop is named in a warning."""
WARNING_SECONDS = 5.0
"""A rule that has been in one loop for this long is named while it still runs."""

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


@dataclass
class Oversight:
    """What all the supervisors of one arena share."""

    patience: float | None = None
    """The seconds after which a rule that has not returned has failed. With None, only its turns are limited."""
    warned: set[object] = field(default_factory=set)

    def warn_once(self, subject: object, message: str) -> None:
        """Log `message`, unless there has been a warning on this subject."""
        if subject not in self.warned:
            self.warned.add(subject)
            log.warning("%s", message)


class Supervisor:
    """Calls the kernels that run one game's rules on one block of states.

    `check` is called many times a second while a checked rule runs long, and whatever it raises is passed on.
    """

    _progress: bytes | None = None
    """Where each lane stood at the last poll of this call."""
    _progress_time = 0.0
    _loop = 0
    """The place of the loop that has been running since then."""
    _stopping = False
    """Whether `check` is running or has raised, so that an exception is not the rules' own."""

    def __init__(
        self,
        compiled: Any,
        block: NDArray[np.uint8],
        check: Callable[[], None] = never_stop,
        oversight: Oversight | None = None,
    ) -> None:
        self._compiled = compiled
        self._block = block
        self._check = check
        self._oversight = oversight or Oversight()

    def call(self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Return `kernel(*arguments)`. Raise RuleError if the rules fail."""
        self._progress = None
        self._stopping = False
        if self._compiled.rules in functions_at:
            polling.listen(self._on_poll)
        try:
            return kernel(*arguments)
        except BaseException as error:
            finding = self._finding(error)
            self._statuses[:] = 0
            if finding:
                raise RuleError(finding) from None
            raise

    def _finding(self, error: BaseException) -> str | None:
        """What the rules did wrong, or None if `error` is a request to stop."""
        if isinstance(error, EndlessLoop):
            return self._located(str(error), self._place(self._loop))
        from_python = self._stopping or STATUS_PYTHON_ERROR.constant in self._statuses
        if isinstance(error, Exception) and not from_python:
            return self._describe(error)
        if self._stalled_seconds() > STALLED_SECONDS:
            message = self._located("A rule was stopped in a loop", self._place(self._loop))
            self._oversight.warn_once(("stopped", self._loop), message)
        return None

    def _on_poll(self, place: int, turns: int) -> None:
        """Checked rules call this from a long loop, with its place and, if it counts them, its turns so far."""
        moved = self._note_progress()
        if place and (turns or not self._loop):  # A loop that counts its turns is the likelier one to be endless.
            self._loop = place
        if turns >= polling.shared.max_turns:
            raise EndlessLoop(f"A rule is taken to be endless after {polling.shared.max_turns:,} turns of its loops")
        patience = self._oversight.patience
        stalled = self._stalled_seconds()
        if patience is None and stalled > WARNING_SECONDS:
            message = f"A rule has been in a loop for {stalled:.0f} s.{_quote(self._place(self._loop))}"
            self._oversight.warn_once("slow", message)
        if patience is not None and stalled > patience:
            raise EndlessLoop(f"A rule has not returned in {patience:g} s")
        if patience is None or moved:  # A caller with a patience wants to learn whether the loop ends.
            self._stopping = True
            self._check()
            self._stopping = False

    def _note_progress(self) -> bool:
        """Whether any lane has moved on since the last poll of this call."""
        before = self._progress
        self._progress = b"".join(self._column(name).tobytes() for name in ("seed", "tick", "query"))
        if self._progress != before:
            self._progress_time = time.monotonic()
            self._loop = 0
        return before not in (None, self._progress)

    def _stalled_seconds(self) -> float:
        return 0.0 if self._progress is None else time.monotonic() - self._progress_time

    def _column(self, name: str) -> NDArray[Any]:
        """One field of `Episode`, in every lane."""
        assert EPISODE.fields is not None
        kind, offset, *_ = EPISODE.fields[name]
        return self._block[offset * LANES : (offset + kind.itemsize) * LANES].view(kind)

    @property
    def _statuses(self) -> NDArray[np.int32]:
        return self._block[-STATUS_BYTES:].view(np.int32)

    @property
    def _functions(self) -> tuple[CodeType, ...]:
        return functions_at.get(self._compiled.rules, ()) + functions_at.get(self._compiled.baseline, ())

    def _place(self, status: int) -> Place | None:
        return find_place(status, self._functions)

    def _describe(self, error: Exception) -> str:
        """What went wrong in the first lane that has failed, and where."""
        lane = int(np.argmax(self._statuses != 0))
        status = int(self._statuses[lane])
        if status > 0 and status & DIVIDED:
            error = ZeroDivisionError("division by zero")
        if isinstance(error, BadField):
            name, demand = error.args
            return self._located(f"state.{name} is {self._column(name)[lane]}, but {demand}", self._writer_of(name))
        return self._located(f"The rules raised {error!r}", self._place(status))

    def _writer_of(self, name: str) -> Place | None:
        """The first line of the game's own that assigns the field `name`."""
        for code in self._functions:
            for instruction in dis.get_instructions(code):
                if instruction.opname == "STORE_ATTR" and instruction.argval == name and instruction.positions:
                    return code.co_filename, instruction.positions.lineno or code.co_firstlineno
        return None

    def _located(self, what: str, place: Place | None) -> str:
        """`what`, with the seed and tick of the first lane that has failed."""
        failed_lanes = np.flatnonzero(self._statuses)
        if len(failed_lanes):
            lane = failed_lanes[0]
            what += f", with seed {self._column('seed')[lane]} at tick {self._column('tick')[lane]}"
        return f"{what}.{_quote(place)}"


def _quote(place: Place | None) -> str:
    """The line at `place`, as a traceback would show it."""
    if place is None:
        return ""
    file, line = place
    linecache.checkcache(file)
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'
