"""What the ball sees: the inputs, their names, and the lines that they stand for."""

import math

from evolve.game import F, Floats, Sight, copysign, rule, sqrt
from evolve_games.survive_line.rules import MIDDLE, RADIUS, WIDEST, Survive, SurviveOptions, centre, half_width


@rule
def line_lengths(state: Survive, options: SurviveOptions, line: int) -> tuple[float, float]:
    """From the ball's left and right sides to the walls. A length is negative if the wall has passed that side."""
    rise, room = F(options.lines[line, 0] - options.lines[line, 1]), half_width(state) - F(RADIUS)
    offset = centre(state, options.lines[line, 1]) - state.x
    left, right = room - offset, room + offset
    return copysign(sqrt(left * left + rise * rise), left), copysign(sqrt(right * right + rise * rise), right)


@rule
def observe(state: Survive, options: SurviveOptions, inputs: Floats) -> None:
    count = len(options.lines) if options.vision == "rows" else 1
    for line in range(count):
        left, right = line_lengths(state, options, state.query + line)
        inputs[line], inputs[count + 1 + line] = left * options.unit, right * options.unit
    inputs[count] = state.x if options.raw_pixels else (state.x - MIDDLE) / MIDDLE
    if options.inertia > 0:
        inputs[2 * count + 1] = state.speed if options.raw_pixels else state.speed / options.ball_speed


def input_names(options: SurviveOptions) -> list[str]:
    lines = [f" {line + 1}" for line in range(len(options.lines))] if options.vision == "rows" else [""]
    names = [*(f"left{line}" for line in lines), "x", *(f"right{line}" for line in lines)]
    return [name + " (px)" * options.raw_pixels for name in names + ["speed"] * (options.inertia > 0)]


def sights(state: Survive, options: SurviveOptions, inputs: Floats) -> list[Sight]:
    """The lines of one query, rebuilt from the lengths that the network got."""
    count, lines = len(options.lines) if options.vision == "rows" else 1, []
    for line in range(count):
        origin, row = options.lines[state.query + line].tolist()
        for side, value in ((-1, inputs[line]), (1, inputs[count + 1 + line])):
            length, start = float(value) / options.unit, state.x + side * RADIUS
            across = math.copysign(math.sqrt(max(0, length**2 - (origin - row) ** 2)), length)
            lines.append(Sight((start, origin), (start + side * across, row), 1 - across / (WIDEST / 4)))
    return lines
