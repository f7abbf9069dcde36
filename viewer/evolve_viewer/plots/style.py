"""The look that all plots share: colours, titles, legends and axes."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from evolve_viewer.drawing import theme
from evolve_viewer.drawing.theme import ink

ROUND_STEPS = [1, 2, 5, 10]
STYLE: Any = {
    **dict.fromkeys(["figure.facecolor", "savefig.facecolor"], ink(theme.BACKGROUND)),
    **dict.fromkeys(["text.color", "axes.titlecolor"], ink(theme.TEXT)),
    **dict.fromkeys(["axes.labelcolor", "xtick.color", "ytick.color"], ink(theme.MUTED)),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "axes.facecolor": ink(theme.CARD),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.xmargin": 0.01,
    "grid.color": ink(theme.RULE),
    "grid.alpha": 0.45,
    "font.size": 9,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.4,
    "text.parse_math": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


def set_heading(figure: Figure, text: str) -> None:
    """Give the whole figure its title."""
    figure.suptitle(text, size=14, weight="bold")


def legend_above(axes: Axes) -> None:
    """Put the legend in line with the title, where it hides no data."""
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)


def label_axes(axes: Axes, title: str, axis: str, counts: bool = False) -> None:
    """Set up a panel whose x is `axis`. With `counts`, its y is in whole numbers, written as 20k or 3M."""
    is_time = axis == "time"
    axes.set(title=title, xlabel="seconds" if is_time else axis)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=not is_time, steps=ROUND_STEPS))
    axes.xaxis.set_major_formatter("{x:g}" if is_time else EngFormatter())
    if counts:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=ROUND_STEPS))
        axes.yaxis.set_major_formatter(EngFormatter())
