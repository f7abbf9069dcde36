"""A run's summary in words."""

from evolve.cli.output import as_argument, table
from evolve.storage.summary import Summary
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


def describe(summary: Summary, species: bool = False) -> str:
    """What state the run is in, its figures, and what to type next."""
    run, reason, champion = as_argument(summary["run"]), summary["stop_reason"], summary["champion"]
    why = REASONS.get(reason or "", "").format(cause=summary.get("interrupted_by"))
    states = {
        "running": "is running",
        "crashed": "ended without saying why (crashed), and will resume from its last snapshot",
        "stopped": f"stopped ({reason}) because {why}",
    }
    facts = [
        ("game", f"{summary['game']}, by {summary['algorithm']}, seed {summary['seed']}"),
        (
            "generations",
            f"{summary['generations']:,}, with {summary['population']:,} genomes, in {duration(summary['seconds'])}",
        ),
        ("steps", f"{amount(summary['steps'])}, at {amount(summary['steps_per_second'])} a second"),
    ]
    if champion:
        scores = f"validation {figure(champion['validation'])} with {share(champion['success_rate'])} success"
        if champion.get("validation_episodes", 0) > 1:
            scores += f" in {champion['validation_episodes']:,} episodes"
        extras = "".join(f", {name} {figure(value)}" for name, value in champion["metrics"].items())
        facts.append(("champion", f"from generation {champion['generation']:,}: {scores}{extras}"))
    if summary["kept_champions"]:
        generations = ", ".join(map(str, summary["kept_champions"]))
        facts.append(("kept", f"champions from before a change of rules, for --generation: {generations}"))
    if summary["state"] == "running" and summary["generation_seconds"]:
        facts.append(("now", f"{summary['generation_share']:.0%} through generation {summary['generations']:,}"))
    if summary["state"] == "running" and summary["time_left"] is not None:
        facts.append(("time left", duration(summary["time_left"])))
    parts = [f"{run} {states[summary['state']]}.", table(facts, "  ")]
    for note in summary["notes"] if species else ():
        parts += ["", note]
    if error := summary.get("error"):
        parts += ["", error]
    elif species and summary["algorithm"] == "neat" and summary["species"]:
        parts += ["", _species_table(summary)]
    return "\n".join([*parts, "", "Next:", table(_next_steps(summary, run), "  ")])


def _species_table(summary: Summary) -> str:
    shown = summary["species"][:SHOWN_SPECIES]
    rows = [(one["id"], one["age"], one["size"], figure(one["fitness"]), one["stagnation"]) for one in shown]
    more = f"\n  and {rest:,} smaller ones" if (rest := summary["species_count"] - len(shown)) else ""
    return table([("species", "age", "size", "fitness", "stagnation"), *rows], "  ") + more


def _next_steps(summary: Summary, run: str) -> list[tuple[str, str]]:
    if summary["state"] == "running":
        onward = f"evolve stop {run}", "save and stop"
    elif summary["stop_reason"] in (None, "interrupted", "error"):
        onward = f"evolve resume {run}", "go on"
    else:
        onward = f"evolve resume {run} --time 10m", "train some more"
    uses = [("watch", "see it play"), ("plot", "see its curves"), ("eval", "score it on unseen courses")]
    return [*((f"evolve {command} {run}", why) for command, why in uses if summary["champion"]), onward]
