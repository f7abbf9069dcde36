"""A run's summary in words."""

from evolve.cli.output import Step, as_argument, next_steps, report, table
from evolve.cli.studies import describe_study
from evolve.storage.run import Run
from evolve.storage.study import Study
from evolve.storage.summary import ChampionFigures, Summary
from evolve.wording import amount, duration, figure, share

SHOWN_SPECIES = 15
REASONS = {
    "solved": "the champion passes the game's test",
    "fitness": "a generation reached the fitness that was asked for",
    "validation": "the champion reached the validation score that was asked for",
    "generations": "it has done all its generations",
    "evaluations": "it has done all its evaluations",
    "plateau": "the champion has stopped improving",
    "time": "its time is up",
    "interrupted": "of {cause}",
    "error": "of an error",
}


def report_summary(folder: Run | Study, as_json: bool, in_detail: bool = False) -> None:
    """Print the summary of a run or a study, as a command's result."""
    if isinstance(folder, Run):
        summary = folder.summary()
        report(summary, describe_run(summary, in_detail), as_json)
    else:
        study_summary = folder.summary()
        report(study_summary, describe_study(study_summary), as_json)


def describe_run(summary: Summary, in_detail: bool = False) -> str:
    """The run's state, its figures, and what to type next. `in_detail` adds its notes and its species."""
    run = as_argument(summary["run"])
    paragraphs = [f"{run} {_state(summary)}.\n{table(_facts(summary), '  ')}"]
    if in_detail:
        paragraphs += summary["notes"]
    if summary["error"]:
        paragraphs.append(summary["error"])
    elif in_detail and summary["algorithm"] == "neat" and summary["species"]:
        paragraphs.append(_species_table(summary))
    paragraphs.append(next_steps(_steps(summary, run)))
    return "\n\n".join(paragraphs)


def _state(summary: Summary) -> str:
    if summary["state"] == "running":
        return "is running"
    if summary["state"] == "crashed":
        return "ended without saying why (crashed), and will resume from its last snapshot"
    reason = summary["stop_reason"]
    why = REASONS.get(reason or "", "").format(cause=summary["interrupted_by"])
    return f"stopped ({reason}) because {why}"


def _facts(summary: Summary) -> list[tuple[str, str]]:
    generations = f"{summary['generations']:,}"
    facts = [
        ("game", f"{summary['game']}, by {summary['algorithm']}, seed {summary['seed']}"),
        ("generations", f"{generations}, with {summary['population']:,} genomes, in {duration(summary['seconds'])}"),
        ("steps", f"{amount(summary['steps'])}, at {amount(summary['steps_per_second'])} a second"),
    ]
    if summary["champion"]:
        facts.append(("champion", _describe_champion(summary["champion"])))
    if summary["kept_champions"]:
        kept = ", ".join(map(str, summary["kept_champions"]))
        facts.append(("kept", f"champions from before a change of rules, for --generation: {kept}"))
    if summary["state"] == "running":
        if summary["generation_seconds"]:
            facts.append(("now", f"{summary['generation_share']:.0%} through generation {generations}"))
        if summary["time_left"] is not None:
            facts.append(("time left", duration(summary["time_left"])))
    return facts


def _describe_champion(champion: ChampionFigures) -> str:
    text = f"from generation {champion['generation']:,}: "
    text += f"validation {figure(champion['validation'])} with {share(champion['success_rate'])} success"
    if champion.get("validation_episodes", 0) > 1:
        text += f" in {champion['validation_episodes']:,} episodes"
    for name, value in champion["metrics"].items():
        text += f", {name} {figure(value)}"
    return text


def _species_table(summary: Summary) -> str:
    shown = summary["species"][:SHOWN_SPECIES]
    rows = [
        (species["id"], species["age"], species["size"], figure(species["fitness"]), species["stagnation"])
        for species in shown
    ]
    text = table([("species", "age", "size", "fitness", "stagnation"), *rows], "  ")
    left_out = summary["species_count"] - len(shown)
    if left_out:
        text += f"\n  and {left_out:,} smaller ones"
    return text


def _steps(summary: Summary, run: str) -> list[Step]:
    steps = []
    if summary["champion"]:
        steps.append(Step(f"evolve watch {run}", "see it play"))
        steps.append(Step(f"evolve plot {run}", "see its curves"))
        steps.append(Step(f"evolve eval {run}", "score it on unseen episodes"))
    if summary["state"] == "running":
        steps.append(Step(f"evolve stop {run}", "save and stop"))
    elif summary["stop_reason"] in (None, "interrupted", "error"):
        steps.append(Step(f"evolve resume {run}", "go on"))
    else:
        steps.append(Step(f"evolve resume {run} --time 10m", "train some more"))
    return steps
