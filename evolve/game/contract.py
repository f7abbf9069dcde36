"""What a compiled game gives the engine and the viewer."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from evolve.compiled.jit import rule
from evolve.game.adaptation import Adaptation
from evolve.game.canvas import GREY, Box, Canvas, Colour, Point, Sight
from evolve.game.duel import Duel, Opponent
from evolve.game.state import Episode, Floats, Options

S = TypeVar("S", bound=Episode)
O = TypeVar("O", bound=Options)  # noqa: E741


class Port(NamedTuple):
    """A named input or output.

    The network maps an input's range onto -1..1. It maps its outputs onto their ranges and clamps them there.
    Leave the range out for an input that is already scaled, and for outputs of which the largest is chosen.
    """

    name: str
    low: float | None = None
    high: float | None = None


class Verdict(NamedTuple):
    """The outcome of a game's own test of a network."""

    solved: bool
    metrics: dict[str, float]


class Trial(Protocol):
    """Plays the network under test on `seeds` with some options changed, and says which episodes succeeded."""

    def __call__(self, seeds: Sequence[int], **options: Any) -> NDArray[np.bool_]: ...


@dataclass(frozen=True, kw_only=True)
class Look(Generic[S, O]):
    """How a game appears and is played by hand. These are ordinary Python functions."""

    size: tuple[int, int]
    scene: Callable[[Canvas, S, O], None]
    """Draws everything but the player."""
    player: Callable[[Canvas, S, O, Colour, S], None] = lambda canvas, state, options, colour, lead: None
    """Draws the player of the first state in a colour, in the scene of the last, which differs for a ghost."""
    control: Callable[[S, O, Collection[str]], Sequence[float]] | None = None
    """The outputs for the keys that a person holds down, named as pygame names them ("left", "space", "w")."""
    keys: str = ""
    """Those keys, in words."""
    vision: Callable[[S, O, Floats], Sequence[Sight]] | None = None
    """The lines that these inputs stand for."""
    overlay: Callable[[Canvas, S, O, Floats], None] | None = None
    """Draws anything else that belongs with the vision lines, from a tick's last query and its outputs."""
    boxes: Callable[[S, O], Sequence[Box]] | None = None
    focus: Callable[[S, O], Point] | None = None
    """Where the player is, for particles."""
    drift: Point = (0, 0)
    """How far the scenery scrolls in a tick, which carries particles along."""
    score: Callable[[S, O], float] = lambda state, options: state.fitness
    pace: Callable[[S, O], float] = lambda state, options: 60
    """Ticks a second at normal speed."""


def _draw_nothing(canvas: Canvas, state: Episode, options: Options) -> None:
    canvas.text("This game has no look yet.", (300, 200), 18, GREY)


@dataclass(frozen=True, kw_only=True)
class Game(Generic[S, O]):
    """A game's rules. Every function that takes a state, outside `look`, is marked with `@rule`."""

    name: str
    summary: str = ""
    version: int = 1
    """Raise this when the rules change, so that old champions can be told from new."""
    state: type[S]
    options: type[O]
    inputs: Sequence[Port | str] | Callable[[O], Sequence[Port | str]]
    outputs: Sequence[Port | str] | Callable[[O], Sequence[Port | str]]
    reset: Callable[[S, O], None]
    observe: Callable[[S, O, Floats], None]
    """Writes every input of the current query. It may run more than once for one query."""
    step: Callable[[S, O, Floats], float]
    """Advances one tick with the outputs of its last query, and returns the reward."""
    answer: Callable[[S, O, Floats], None] | None = None
    """For several queries a tick: stores the outputs of query `state.query` of `state.queries`."""
    finish: Callable[[S, O], None] | None = None
    """Runs once when the episode ends, to set `success` and the metrics."""
    look: Look[S, O] = field(default_factory=lambda: Look(size=(600, 400), scene=_draw_nothing))
    baselines: Mapping[str, Callable[[S, O, Floats], None]] = field(default_factory=dict)
    """Scripted players, which write the outputs in a network's place."""
    metrics: Sequence[str] = ()
    """Fields of the final state that `eval` reports."""
    histograms: bool = False
    """Whether `plot` shows how the champion's metrics are distributed."""
    duel: Callable[[O, Opponent, int], Duel] | None = None
    """Makes the match that `play` offers, from the options, the champion and a seed, in place of `look.control`."""
    adaptation: Adaptation | None = None
    """Makes `play` set the person against the champion, which then learns from them."""
    seats: Sequence[str] = ("player",)
    """Who can be asked. Each seat has its own recurrent memory."""
    fixed_start: bool | Callable[[O], bool] = False
    """True if the seed changes nothing, so that one episode tells all. It may depend on the options."""
    test: Callable[[Trial, O], Verdict] | None = None
    """Decides `solved`, in place of success on every validation seed."""


@rule
def choose(outputs: Floats, count: int, choice: int) -> None:
    """Write outputs of which `choice` is the largest."""
    for index in range(count):
        outputs[index] = index == choice


def one_hot(count: int, choice: int) -> list[float]:
    """Outputs of which `choice` is the largest, for `Look.control`."""
    return [float(index == choice) for index in range(count)]


def steer(keys: Collection[str]) -> int:
    """-1 for the left arrow or A, 1 for the right arrow or D, 0 for neither or both."""
    return ("right" in keys or "d" in keys) - ("left" in keys or "a" in keys)
