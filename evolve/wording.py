"""Figures in words, the same in the terminal and in the window."""

import json
from collections.abc import Mapping


def figure(value: float | None) -> str:
    """A score, with about five digits."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.5g}"


def amount(value: float) -> str:
    """A large count, such as "31.4 M"."""
    for size, suffix in (1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k"):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def share(fraction: float | None) -> str:
    """A percentage, which is 0% or 100% only if it is exactly that."""
    if fraction is None:
        return "-"
    return f"{fraction:.0%}" if fraction in (0, 1) else f"{min(max(fraction, 0.001), 0.999):.1%}"


def duration(seconds: float | None) -> str:
    """A length of time, such as "2h 05m"."""
    if seconds is None:
        return "-"
    if seconds < 60:
        return f"{seconds:.2f}s" if seconds < 10 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02d}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02d}m"


def label(settings: Mapping[str, object]) -> str:
    """Some settings, as `--set` would take them."""
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()
    )
