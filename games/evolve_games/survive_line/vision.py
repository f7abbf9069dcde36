"""What the ball sees: the inputs, their names, and the lines that they stand for."""

import math

from evolve.game import F, Floats, Sight, copysign, rule, sqrt
from evolve_games.survive_line.rules import MIDDLE, RADIUS, WIDEST, Survive, SurviveOptions, centre, half_width


@rule
def line_lengths(state: Survive, options: SurviveOptions, line: int) -> tuple[float, float]:
    """Return the lengths of a pair of lines, from the ball's left and right sides to the walls.

    A length is negative if the wall has passed that side of the ball.
    """
    origin = options.lines[line, 0]
    row = options.lines[line, 1]
    rise = F(origin - row)
    room = half_width(state) - F(RADIUS)
    offset = centre(state, row) - state.x
    left = room - offset
    right = room + offset
    left_length = copysign(sqrt(left * left + rise * rise), left)
    right_length = copysign(sqrt(right * right + rise * rise), right)
    return left_length, right_length


@rule
def lines_per_query(options: SurviveOptions) -> int:
    return len(options.lines) if options.vision == "rows" else 1


@rule
def observe(state: Survive, options: SurviveOptions, inputs: Floats) -> None:
    """Write the left lengths, the ball's x, the right lengths and, if it has inertia, its speed."""
    count = lines_per_query(options)
    for line in range(count):
        left, right = line_lengths(state, options, state.query + line)
        inputs[line] = left * options.unit
        inputs[count + 1 + line] = right * options.unit
    inputs[count] = state.x if options.raw_pixels else (state.x - MIDDLE) / MIDDLE
    if options.inertia > 0:
        inputs[2 * count + 1] = state.speed if options.raw_pixels else state.speed / options.ball_speed


def input_names(options: SurviveOptions) -> list[str]:
    if options.vision == "rows":
        numbers = range(1, len(options.lines) + 1)
        lefts = [f"left {number}" for number in numbers]
        rights = [f"right {number}" for number in numbers]
        names = [*lefts, "x", *rights]
    else:
        names = ["left", "x", "right"]
    if options.inertia > 0:
        names.append("speed")
    if options.raw_pixels:
        return [f"{name} (px)" for name in names]
    return names


def sights(state: Survive, options: SurviveOptions, inputs: Floats) -> list[Sight]:
    """Return the lines of one query, rebuilt from the lengths that the network got."""
    count = lines_per_query(options)
    lines = []
    for line in range(count):
        origin, row = options.lines[state.query + line].tolist()
        for side, value in ((-1, inputs[line]), (1, inputs[count + 1 + line])):
            length = float(value) / options.unit
            start_x = state.x + side * RADIUS
            across = math.copysign(math.sqrt(max(0, length**2 - (origin - row) ** 2)), length)
            nearness = 1 - across / (WIDEST / 4)
            lines.append(Sight((start_x, origin), (start_x + side * across, row), nearness))
    return lines
