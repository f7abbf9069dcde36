"""Everything that a compiled game imports. docs/writing-a-game.md shows how the parts fit together.

- The contract: `Game`, `Episode`, `Options`, `Port`, and the decorators `rule` and `routine`.
- For rules: random numbers, fast math, ray casting, and moving square bodies among walls.
- For drawing and playing by hand: `Look`, `Canvas`, `colours` and `Duel`.
"""

from evolve.compiled.fastmath import F, clamp, cos, exp, log, sin, tanh, wrap
from evolve.compiled.formula import copysign, floor, formula, sqrt, where
from evolve.compiled.jit import routine, rule
from evolve.compiled.random import below, normal, random, scatter, uniform
from evolve.compiled.vectors import largest
from evolve.game import canvas as colours
from evolve.game.adaptation import Adaptation
from evolve.game.bodies import HALF, X, Y, bearing, eight_way, gap, slide
from evolve.game.canvas import Box, Canvas, Colour, Point, Sight, blend, turned
from evolve.game.contract import Game, Look, Port, Trial, Verdict, choose, one_hot, steer
from evolve.game.duel import Duel, Opponent
from evolve.game.pictures import Picture, pixels
from evolve.game.rays import MISS, ray_circle, ray_grid, ray_segment
from evolve.game.state import Episode, Floats, Ints, Options, Ticks, array, f32, i32, new_state

__all__ = [
    "HALF",
    "MISS",
    "Adaptation",
    "Box",
    "Canvas",
    "Colour",
    "Duel",
    "Episode",
    "F",
    "Floats",
    "Game",
    "Ints",
    "Look",
    "Opponent",
    "Options",
    "Picture",
    "Point",
    "Port",
    "Sight",
    "Ticks",
    "Trial",
    "Verdict",
    "X",
    "Y",
    "array",
    "bearing",
    "below",
    "blend",
    "choose",
    "clamp",
    "colours",
    "copysign",
    "cos",
    "eight_way",
    "exp",
    "f32",
    "floor",
    "formula",
    "gap",
    "i32",
    "largest",
    "log",
    "new_state",
    "normal",
    "one_hot",
    "pixels",
    "random",
    "ray_circle",
    "ray_grid",
    "ray_segment",
    "routine",
    "rule",
    "scatter",
    "sin",
    "slide",
    "sqrt",
    "steer",
    "tanh",
    "turned",
    "uniform",
    "where",
    "wrap",
]
