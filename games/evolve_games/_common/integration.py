"""Fourth-order Runge-Kutta integration, for mechanisms with up to three joints."""

from collections.abc import Callable

from evolve.game import rule

Vector = tuple[float, float, float]


@rule
def add_scaled(start: Vector, rate: Vector, factor: float) -> Vector:
    """Return `start + factor * rate`."""
    return start[0] + factor * rate[0], start[1] + factor * rate[1], start[2] + factor * rate[2]


@rule
def weighted_sum(first: Vector, second: Vector, third: Vector, fourth: Vector) -> Vector:
    """Return the sum of the four stages of a step, in which the middle two count double."""
    outer = add_scaled(first, fourth, 1.0)
    inner = add_scaled(second, third, 1.0)
    return add_scaled(outer, inner, 2.0)


def runge_kutta(
    accelerations: Callable[[Vector, Vector, float], Vector],
) -> Callable[[Vector, Vector, float, float], tuple[Vector, Vector]]:
    """Make a rule that moves a mechanism on by some seconds, and returns its new positions and speeds.

    `accelerations` is a rule that takes the joints' positions, their speeds, and the force or torque that drives them.
    """

    @rule
    def integrate(positions: Vector, speeds: Vector, drive: float, seconds: float) -> tuple[Vector, Vector]:
        half = seconds / 2
        first = accelerations(positions, speeds, drive)
        second_speeds = add_scaled(speeds, first, half)
        second = accelerations(add_scaled(positions, speeds, half), second_speeds, drive)
        third_speeds = add_scaled(speeds, second, half)
        third = accelerations(add_scaled(positions, second_speeds, half), third_speeds, drive)
        fourth_speeds = add_scaled(speeds, third, seconds)
        fourth = accelerations(add_scaled(positions, third_speeds, seconds), fourth_speeds, drive)
        total_speed = weighted_sum(speeds, second_speeds, third_speeds, fourth_speeds)
        total_acceleration = weighted_sum(first, second, third, fourth)
        return add_scaled(positions, total_speed, seconds / 6), add_scaled(speeds, total_acceleration, seconds / 6)

    return integrate
