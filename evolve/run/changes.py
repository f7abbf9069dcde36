"""What has changed since a run's last snapshot, and whether the run can take it."""

from typing import Any, NamedTuple

from evolve.compiled.jit import environment
from evolve.errors import log
from evolve.run.config import refuse
from evolve.run.setup import Setup
from evolve.run.tables import flatten

FIXED = ("algorithm", "seed", "network.", "neat.delay", "neat.map_outputs", "neat.output_activation")
RESCORED = ("options.", "validation_episodes")
UNMARKED = ("stop.", "snapshot_seconds")


class Changes(NamedTuple):
    event: str | None = None
    """Those that bear on results, in words for the history."""
    rescore: bool = False
    """Whether scores are no longer comparable with earlier ones."""


def find_changes(notes: dict[str, Any], setup: Setup) -> Changes:
    """Compare `setup` with a snapshot's notes. Print each change, or refuse those that the networks cannot survive."""
    old, new, arena = flatten(notes["config"]), flatten(setup.config.table()), setup.arena
    changed = {
        key: f"{key}: {old.get(key, 'unset')!s:.60} -> {new.get(key, 'unset')!s:.60}"
        for key in old | new
        if old.get(key) != new.get(key)
    }
    refused = [
        f"{text} (this is fixed for the life of a run)" for key, text in changed.items() if key.startswith(FIXED)
    ]
    if [list(port) for port in (*arena.inputs, *arena.outputs)] != notes["ports"]:
        causes = [text for key, text in changed.items() if key.startswith(("options.", "game"))] or ["the game's code"]
        refused += [f"{cause} (the network's inputs or outputs would change)" for cause in causes]
    refuse(refused, "These changes need a new run, which can start from this one's champion with --from")
    drift = [
        f"{key}: {was} -> {environment().get(key)}"
        for key, was in notes["environment"].items()
        if environment().get(key) != was
    ]
    if arena.fingerprint != notes["rules"] and not any(key.startswith("options.") for key in changed):
        drift.append("the game's rules")
    for text in [*changed.values(), *drift]:
        log.warning("Changed %s", text)
    marked = [text for key, text in changed.items() if not key.startswith(UNMARKED)] + drift
    return Changes("; ".join(marked) or None, bool(drift) or any(key.startswith(RESCORED) for key in changed))
