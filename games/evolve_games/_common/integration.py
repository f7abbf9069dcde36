"""Fourth-order Runge-Kutta for mechanisms with up to three joints."""

from collections.abc import Callable

from evolve.game import rule

Vector = tuple[float, float, float]


@rule
def moved(start: Vector, rate: Vector, time: float) -> Vector:
    return start[0] + time * rate[0], start[1] + time * rate[1], start[2] + time * rate[2]


def runge_kutta(
    accelerations: Callable[[Vector, Vector, float], Vector],
) -> Callable[[Vector, Vector, float, float], tuple[Vector, Vector]]:
    """A rule `(places, speeds, drive, seconds) -> (places, speeds)`, from a rule for the joints' accelerations."""

    @rule
    def integrate(places: Vector, speeds: Vector, drive: float, seconds: float) -> tuple[Vector, Vector]:
        half = seconds / 2
        first = accelerations(places, speeds, drive)
        second_speeds = moved(speeds, first, half)
        second = accelerations(moved(places, speeds, half), second_speeds, drive)
        third_speeds = moved(speeds, second, half)
        third = accelerations(moved(places, second_speeds, half), third_speeds, drive)
        fourth_speeds = moved(speeds, third, seconds)
        fourth = accelerations(moved(places, third_speeds, seconds), fourth_speeds, drive)
        travel = moved(moved(speeds, fourth_speeds, 1.0), moved(second_speeds, third_speeds, 1.0), 2.0)
        gain = moved(moved(first, fourth, 1.0), moved(second, third, 1.0), 2.0)
        return moved(places, travel, seconds / 6), moved(speeds, gain, seconds / 6)

    return integrate
