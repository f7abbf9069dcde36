"""For a game in which the person takes seat 0, and the networks in the other seats learn to beat them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Adaptation(NamedTuple):
    """Tells `evolve play` how to make the networks learn from a person.

    The game counts what the person does. Between rounds, the networks train against a scripted player that those counts
    describe.
    """

    by_hand: Mapping[str, Any]
    """The options under which the game asks seat 0."""
    tally: str
    """The array in the state that counts what the person does."""
    stand_in: Callable[[NDArray[Any]], Mapping[str, Any]]
    """From such counts, the options under which a scripted player behaves as that person does."""
