"""What has changed since a run's last snapshot, and whether the run can take it."""

from typing import NamedTuple

from evolve.compiled.jit import environment
from evolve.config.plan import RunPlan
from evolve.config.tables import flatten
from evolve.config.validation_errors import refuse
from evolve.storage.snapshot import Notes

FIXED = ("algorithm", "seed", "network.", "neat.delay", "neat.map_outputs", "neat.output_activation")
RESCORED = ("options.", "validation_episodes")
UNMARKED = ("stop.", "snapshot_seconds", "assets")
NEW_RULES = "the game's rules"


class Changes(NamedTuple):
    descriptions: tuple[str, ...] = ()
    """Every change, in words."""
    rescore: bool = False
    """Whether scores are no longer comparable with earlier ones."""

    @property
    def event(self) -> str | None:
        """Those that bear on results, in words for the history."""
        return "; ".join(text for text in self.descriptions if not text.startswith(UNMARKED)) or None

    def with_new_rules(self) -> "Changes":
        return Changes((*self.descriptions, NEW_RULES), rescore=True)


def find_changes(notes: Notes, plan: RunPlan) -> Changes:
    """Compare `setup` with a snapshot's notes. Refuse the changes that the networks cannot survive."""
    old = flatten(notes["config"])
    new = flatten(plan.config.table())
    changed = {
        key: f"{key}: {old.get(key, 'unset')!s:.60} -> {new.get(key, 'unset')!s:.60}"
        for key in old | new
        if old.get(key) != new.get(key) and repr(old.get(key)) != repr(new.get(key))  # NaN equals nothing
    }
    _refuse_new_shapes(changed, notes, plan)
    now = environment()
    drift = [f"{key}: {was} -> {now.get(key)}" for key, was in notes["environment"].items() if now.get(key) != was]
    changes = Changes((*changed.values(), *drift), bool(drift) or any(key.startswith(RESCORED) for key in changed))
    has_new_options = any(key.startswith("options.") for key in changed)
    if notes["rules"] not in (None, plan.arena.fingerprint) and not has_new_options:
        return changes.with_new_rules()
    return changes


def _refuse_new_shapes(changed: dict[str, str], notes: Notes, plan: RunPlan) -> None:
    refused = [
        f"{text} (this is fixed for the life of a run)" for key, text in changed.items() if key.startswith(FIXED)
    ]
    ports = (*plan.arena.inputs, *plan.arena.outputs)
    is_same = len(ports) == len(notes["ports"]) and all(
        list(port[: len(saved)]) == saved for port, saved in zip(ports, notes["ports"], strict=True)
    )
    if not is_same:
        causes = [text for key, text in changed.items() if key.startswith(("options.", "game"))] or ["the game's code"]
        refused += [f"{cause} (the network's inputs or outputs would change)" for cause in causes]
    refuse(refused, "These changes need a new run, which can start from this one's champion with --from")
