"""A study's summary in words, and the plot that it ends with."""

from pathlib import Path
from typing import Any

from evolve.cli.output import as_argument, table
from evolve.storage.outputs import default_output
from evolve.storage.study import Study
from evolve.wording import duration, figure, label

SHOWN_RUNS, SIGNIFICANCE = 30, 0.05
STATES = {
    "finished": "is finished",
    "interrupted": "was stopped",
    "error": "stopped because of an error",
    "running": "is running",
    "crashed": "ended without saying why (crashed), and will resume where it was",
}


def draw(study: Study) -> None:
    """Write a finished study's `plot.png`."""
    from evolve_viewer import plots

    output = default_output(study.path / "plot.png", plots.is_our_plot)
    plots.plot([study], output, "generations" if study.plan()["kind"] == "repeat" else "time")


def _interval(figures: dict[str, Any]) -> tuple[str, str]:
    return figure(figures["median"]), f"{figure(figures['low'])} to {figure(figures['high'])}"


def _comparison(groups: list[dict[str, Any]]) -> str:
    heading = "", "median", f"{groups[0]['confidence']:.0%} interval", "solved", "generations", "time"
    rows = [
        (
            label(group["settings"]),
            *_interval(group),
            f"{group['solved']} of {len(group['scores'])}",
            f"{group['generations']:,.0f}",
            duration(group["seconds"]),
        )
        for group in groups
    ]
    return f"The champions' mean scores on unseen episodes:\n{table([heading, *rows], '  ')}"


def _search_result(summary: dict[str, Any]) -> str:
    shares, sides = summary["importance"], summary["comparison"]
    settings = [
        (key, label({"": value})[1:], f"{shares[key]:.0%}" if shares else "") for key, value in summary["best"].items()
    ]
    rows = [(side, *_interval(figures)) for side, figures in sides.items()]
    verdict = "clearly" if summary["p_value"] < SIGNIFICANCE else "not clearly"
    return "\n".join([
        table([(f"trial {summary['best_trial']}", "is the best", "importance"), *settings], "  "),
        "\nOn fresh seeds and unseen episodes, with the same budget:",
        table([("", "median", f"{sides['best']['confidence']:.0%} interval"), *rows], "  "),
        f"The best settings are {verdict} better than the first ones (p = {summary['p_value']:.3f}).",
    ])  # fmt: skip


def describe_study(summary: dict[str, Any]) -> str:
    folder, finished = Path(summary["run"]), summary["stop_reason"] == "finished"
    name, parts = as_argument(folder), []
    if summary["kind"] == "search":
        parts.append(f"  {summary['trials']:,} trials on {summary['game']}, in {duration(summary['seconds'])}")
        parts += ["", _search_result(summary)] if finished else []
    elif finished:
        parts.append(_comparison(summary.get("groups", [summary])))
    else:
        rows = [
            (Path(run["run"]).relative_to(folder), run["stop_reason"] or run["state"], f"{run['generations']:,}")
            for run in summary["runs"][:SHOWN_RUNS]
        ]
        parts.append(table([("run", "state", "generations"), *rows], "  "))
    onward = (
        (f"evolve stop {name}", "save and stop")
        if summary["state"] == "running"
        else (f"evolve resume {name}", "go on")
    )
    steps = [(f"evolve plot {name}", "see the plot"), *([] if finished else [onward])]
    if finished and summary["kind"] == "search":
        steps.append((f"evolve train {as_argument(summary['config'])}", "train with the best settings"))
    state = STATES[summary["stop_reason"] or summary["state"]]
    if summary["error"]:
        parts += ["", summary["error"]]
    return "\n".join([f"The {summary['kind']} in {name} {state}.", *parts, "", "Next:", table(steps, "  ")])
