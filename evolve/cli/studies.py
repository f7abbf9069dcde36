"""A study's summary in words."""

from pathlib import Path
from typing import Any

from evolve.cli.output import Step, as_argument, next_steps, table
from evolve.wording import duration, figure, label

SHOWN_RUNS = 30
SIGNIFICANCE = 0.05
STATES = {
    "finished": "is finished",
    "interrupted": "was stopped",
    "error": "stopped because of an error",
    "running": "is running",
    "crashed": "ended without saying why (crashed), and will resume where it was",
}


def describe_study(summary: dict[str, Any]) -> str:
    """The study's state, its results or its progress, and what to type next."""
    folder = as_argument(summary["run"])
    state = STATES[summary["stop_reason"] or summary["state"]]
    paragraphs = [f"The {summary['kind']} in {folder} {state}.\n{_findings(summary)}"]
    if summary["error"]:
        paragraphs.append(summary["error"])
    paragraphs.append(next_steps(_steps(summary, folder)))
    return "\n\n".join(paragraphs)


def _findings(summary: dict[str, Any]) -> str:
    finished = summary["stop_reason"] == "finished"
    if summary["kind"] == "search":
        effort = f"  {summary['trials']:,} trials on {summary['game']}, in {duration(summary['seconds'])}"
        return f"{effort}\n\n{_search_result(summary)}" if finished else effort
    if finished:
        return _comparison(summary.get("groups", [summary]))  # A repeat is its own only group.
    return _progress_of_runs(summary)


def _progress_of_runs(summary: dict[str, Any]) -> str:
    rows = [("run", "state", "generations")]
    for run in summary["runs"][:SHOWN_RUNS]:
        name = Path(run["run"]).relative_to(summary["run"])
        rows.append((str(name), run["stop_reason"] or run["state"], f"{run['generations']:,}"))
    return table(rows, "  ")


def _interval(figures: dict[str, Any]) -> str:
    return f"{figure(figures['low'])} to {figure(figures['high'])}"


def _comparison(groups: list[dict[str, Any]]) -> str:
    heading = ("", "median", f"{groups[0]['confidence']:.0%} interval", "solved", "generations", "time")
    rows = [
        (
            label(group["settings"]),
            figure(group["median"]),
            _interval(group),
            f"{group['solved']} of {len(group['scores'])}",
            f"{group['generations']:,.0f}",
            duration(group["seconds"]),
        )
        for group in groups
    ]
    return f"The champions' mean scores on unseen episodes:\n{table([heading, *rows], '  ')}"


def _search_result(summary: dict[str, Any]) -> str:
    importance = summary["importance"]
    settings = [(f"trial {summary['best_trial']}", "is the best", "importance")]
    for key, value in summary["best"].items():
        written = label({key: value}).removeprefix(f"{key}=")
        settings.append((key, written, f"{importance[key]:.0%}" if importance else ""))
    sides = summary["comparison"]
    scores = [("", "median", f"{sides['best']['confidence']:.0%} interval")]
    for side, figures in sides.items():
        scores.append((side, figure(figures["median"]), _interval(figures)))
    verdict = "clearly" if summary["p_value"] < SIGNIFICANCE else "not clearly"
    lines = [
        table(settings, "  "),
        "",
        "On fresh seeds and unseen episodes, with the same budget:",
        table(scores, "  "),
        f"The best settings are {verdict} better than the first ones (p = {summary['p_value']:.3f}).",
    ]
    return "\n".join(lines)


def _steps(summary: dict[str, Any], folder: str) -> list[Step]:
    steps = [Step(f"evolve plot {folder}", "see the plot")]
    if summary["state"] == "running":
        steps.append(Step(f"evolve stop {folder}", "save and stop"))
    elif summary["stop_reason"] != "finished":
        steps.append(Step(f"evolve resume {folder}", "go on"))
    elif summary["kind"] == "search":
        steps.append(Step(f"evolve train {as_argument(summary['config'])}", "train with the best settings"))
    return steps
