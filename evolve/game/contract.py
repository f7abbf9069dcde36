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
    """A named input or output, with the range of its values if it has one.

    The network maps an input's range onto -1..1. It maps its outputs onto their ranges and clamps them there.
    Leave the range out for an input that is already scaled, and for outputs of which the largest is chosen.

    Example:
        `inputs=[Port("height", 0, 400), Port("speed", -10, 10)]`
    """

    name: str
    low: float | None = None
    high: float | None = None


class Verdict(NamedTuple):
    """What `Game.test` returns: the outcome of a game's own test of a network."""

    solved: bool
    """Whether the network has passed."""
    metrics: dict[str, float]
    """Figures from the test, by name, to report with the result."""


class Trial(Protocol):
    """What `Game.test` is given to play the network under test.

    `trial(seeds, **options)` plays one episode for each seed, with those options changed. It returns an array that says
    which episodes succeeded.
    """

    def __call__(self, seeds: Sequence[int], **options: Any) -> NDArray[np.bool_]: ...


@dataclass(frozen=True, kw_only=True)
class Look(Generic[S, O]):
    """How a game appears in the viewer, and how a person plays it. Only `size` and `scene` are needed.

    These are ordinary Python functions, not rules. They are given the state and the options, and change neither.
    """

    size: tuple[int, int]
    """The width and the height of the scene, in the game's own units. The viewer scales it to the window."""
    scene: Callable[[Canvas, S, O], None]
    """Draws everything but the player."""
    player: Callable[[Canvas, S, O, Colour, S], None] = lambda canvas, state, options, colour, lead: None
    """Draws the player of `state` in a colour, called as `(canvas, state, options, colour, lead)`. `lead` is the state
    whose scene is on the canvas. It differs from `state` when the player is one of a swarm."""
    control: Callable[[S, O, Collection[str]], Sequence[float]] | None = None
    """The outputs for the keys that a person holds down, named as pygame names them ("left", "space", "w")."""
    keys: str = ""
    """Those keys, in words."""
    vision: Callable[[S, O, Floats], Sequence[Sight]] | None = None
    """Returns the vision lines, given the state, the options and the network's inputs."""
    overlay: Callable[[Canvas, S, O, Floats], None] | None = None
    """Draws anything else that belongs with the vision lines, from a tick's last query and its outputs."""
    boxes: Callable[[S, O], Sequence[Box]] | None = None
    """The hit boxes, which the viewer can show over the scene."""
    focus: Callable[[S, O], Point] | None = None
    """Where the player is, for particles."""
    drift: Point = (0, 0)
    """How far the scenery scrolls in a tick, which carries particles along."""
    score: Callable[[S, O], float] = lambda state, options: state.fitness
    """The score that the viewer shows. By default it is the fitness so far."""
    pace: Callable[[S, O], float] = lambda state, options: 60
    """Ticks a second at normal speed."""


def _draw_nothing(canvas: Canvas, state: Episode, options: Options) -> None:
    canvas.text("This game has no look yet.", (300, 200), 18, GREY)


@dataclass(frozen=True, kw_only=True)
class Game(Generic[S, O]):
    """A compiled game: its state, its options, its inputs and outputs, and its rules.

    An episode calls `reset` once. On each tick it calls `observe`, runs the network, and calls `step`. It ends when a
    rule sets `state.done`, or after `options.max_ticks`. Every function that takes a state, outside `look`, is marked
    with `@rule`.

    Example:
        GAME = Game(
            name="dodge",
            state=Dodge,
            options=DodgeOptions,
            inputs=[Port("gap", -300, 300)],
            outputs=[Port("thrust", -1, 1)],
            reset=reset,
            observe=observe,
            step=step,
        )
    """

    name: str
    """What runs and champions call the game."""
    summary: str = ""
    """One line that says what the player must do."""
    version: int = 1
    """Raise this when the rules change, so that old champions can be told from new."""
    state: type[S]
    """The subclass of `Episode` that declares the game's state."""
    options: type[O]
    """`Options`, or the subclass of it that declares the game's settings."""
    inputs: Sequence[Port | str] | Callable[[O], Sequence[Port | str]]
    """What the network sees: names or ports, or a function of the options that returns them."""
    outputs: Sequence[Port | str] | Callable[[O], Sequence[Port | str]]
    """What the network controls, in the same forms as `inputs`."""
    reset: Callable[[S, O], None]
    """Starts an episode. The game's own fields are zero, and the random numbers have been seeded."""
    observe: Callable[[S, O, Floats], None]
    """Writes every input of the current query. It may run more than once for one query."""
    step: Callable[[S, O, Floats], float]
    """Advances one tick with the outputs of its last query, and returns the reward."""
    answer: Callable[[S, O, Floats], None] | None = None
    """For several queries a tick: stores the outputs of query `state.query` of `state.queries`."""
    finish: Callable[[S, O], None] | None = None
    """Runs once when the episode ends, to set `success` and the metrics."""
    look: Look[S, O] = field(default_factory=lambda: Look(size=(600, 400), scene=_draw_nothing))
    """How the game is drawn. Training does not need it."""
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
    """Set `outputs[choice]` to 1, and the rest of the first `count` outputs to 0.

    A scripted baseline uses this in a game whose `step` reads its action with `largest(outputs, count)`.
    """
    for index in range(count):
        outputs[index] = index == choice


def one_hot(count: int, choice: int) -> list[float]:
    """Return `count` outputs that are 0, but for a 1 at `choice`. This is `choose` for `Look.control`.

    Example:
        `one_hot(3, 1)` is `[0.0, 1.0, 0.0]`.
    """
    return [float(index == choice) for index in range(count)]


def steer(keys: Collection[str]) -> int:
    """Return -1 if `keys` holds the left arrow or A, 1 for the right arrow or D, and 0 for neither or both.

    Example:
        `Look(..., control=lambda state, options, keys: [steer(keys)])`
    """
    right = "right" in keys or "d" in keys
    left = "left" in keys or "a" in keys
    return int(right) - int(left)
