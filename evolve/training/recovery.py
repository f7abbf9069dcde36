"""Making a population manager: at generation 0, or from a run's snapshot under settings that may have changed."""

from collections.abc import Callable

import numpy as np

from evolve.config.plan import RunPlan
from evolve.errors import DamagedError, log
from evolve.network.networks import SCALING, Networks
from evolve.seeds import training_seeds
from evolve.storage.champion import Champion, ChampionInfo
from evolve.storage.json_checks import conforms_to_fields
from evolve.storage.run import Run
from evolve.storage.salvage import Salvage, read_start
from evolve.storage.snapshot import Snapshot
from evolve.training.changes import Changes, find_changes
from evolve.training.counters import Counters
from evolve.training.manager import PopulationManager
from evolve.training.validation.base import ValidationState, holds_title
from evolve.training.validation.contest import Results

RETURNING_CHAMPIONS = 8
"""How many of the kept champions challenge again when the rules change, so that undoing a mistake restores one."""


def fresh_manager(plan: RunPlan, start: Networks | None) -> PopulationManager:
    """A manager at generation 0. The first network of `start`, if there is one, is its champion."""
    algorithm = plan.algorithm(plan.first_scaling() if start is None else start.scaling)
    algorithm.begin(start)
    manager = PopulationManager(plan, algorithm, Counters(), ValidationState())
    if start is not None:
        seeds = training_seeds(plan.config.seed, 0, plan.config.episodes).tolist()
        _admit(manager, Champion(start.single(0), ChampionInfo(genome=0, seeds=seeds)))
    return manager


def revive(run: Run, plan: RunPlan, saved: Salvage) -> Callable[[], PopulationManager]:
    """Check that the run can take its settings, and return the work that rebuilds its manager."""
    snapshot = saved.snapshot
    start = read_start(run) if snapshot is None else None
    plan.check(start)
    changes = find_changes(snapshot.notes, plan) if snapshot else Changes()
    for text in changes.descriptions:
        log.warning("Changed %s", text)

    def rebuild() -> PopulationManager:
        manager = _restored(plan, snapshot) if snapshot else fresh_manager(plan, start)
        found = changes
        if snapshot and snapshot.notes["rules"] is None and not changes.rescore and not _replays_alike(manager):
            log.warning("Changed the game's rules")
            found = changes.with_new_rules()
        manager.counters.event = "; ".join(filter(None, [manager.counters.event, found.event])) or None
        _settle_title(run, manager, saved.champion, found)
        return manager

    return rebuild


def _settle_title(run: Run, manager: PopulationManager, published: Champion | None, changes: Changes) -> None:
    """Decide between the snapshot's champion, the one in the champion's file, and any from before a change of rules."""
    holder = manager.validation.champion
    if published and holds_title(manager.validation, published.network):
        published = None
    if changes.rescore:
        _start_scores_afresh(run, manager, [champion for champion in (published, holder) if champion])
        return
    if holder and not manager.validation.results.episodes:  # its figures were dropped by a migration
        manager.validation = manager.validation.vacated()
        _admit(manager, holder)
    if published is None:
        return
    will_recur = published.info.generation >= manager.counters.generations and not changes.event
    if will_recur and published.info.options == manager.config.options:
        manager.lost_champion = published
    else:
        _admit(manager, published)


def _start_scores_afresh(run: Run, manager: PopulationManager, champions: list[Champion]) -> None:
    """Keep the champion of the old rules, and let it and those kept before it compete under the new ones."""
    log.warning("Scores are no longer comparable with earlier ones, so the champion is scored again.")
    earlier = list(run.kept_champion_files().values())[::-1][:RETURNING_CHAMPIONS]
    if champions:
        _keep(run, champions[0])
    manager.validation = manager.validation.vacated()
    manager.algorithm.forget_records()
    manager.counters.forget_scores()
    for champion in champions:
        _admit(manager, champion)
    for path in earlier:
        try:
            _admit(manager, Champion.load(path))
        except DamagedError as error:
            log.warning("%s", error)


def _keep(run: Run, champion: Champion) -> None:
    generation = champion.info.generation
    if generation not in run.kept_champion_files():  # else it was kept at an earlier change, with its first figures
        run.kept_champions.mkdir(exist_ok=True)
        champion.save(run.kept_champions / f"generation-{generation}.json")
    log.warning(
        "The champion so far, of generation %d, is kept. To use it, give eval, export or watch: --generation %d",
        generation,
        generation,
    )


def _admit(manager: PopulationManager, champion: Champion) -> None:
    manager.arena.check_shape(champion.network)
    manager.validation = manager.validator.admit(manager.validation, champion, manager.algorithm.ask())


def _replays_alike(manager: PopulationManager) -> bool:
    """Whether the champion still earns its recorded scores. That stands in for a fingerprint of the rules."""
    champion = manager.validation.champion
    if champion is None or not manager.arena.divisible or not champion.info.seeds:
        return True
    scores = manager.arena.play(champion.network, np.array(champion.info.seeds, np.int64)).fitness[0]
    return [score if np.isfinite(score) else None for score in scores.tolist()] == list(champion.info.scores)


def _restored(plan: RunPlan, snapshot: Snapshot) -> PopulationManager:
    notes = snapshot.notes
    try:
        if not conforms_to_fields(notes["counters"], Counters) or not conforms_to_fields(
            notes["validation"], ValidationState
        ):
            raise ValueError("its counters are not numbers")
        counters = Counters(**notes["counters"])
        algorithm = plan.algorithm(snapshot.arrays["scaling"].astype(SCALING).reshape(len(notes["ports"])))
        algorithm.generation = counters.generations
        algorithm.restore(snapshot.group("algorithm"))
        champion = Champion.from_json(notes["champion"], snapshot.path) if notes["champion"] else None
        if champion:  # the game's file may have moved
            champion.info = champion.info.model_copy(update={"game": plan.config.game})
        validation = ValidationState(champion, Results(**snapshot.group("results")), **notes["validation"])
    except (KeyError, TypeError, ValueError) as error:
        raise DamagedError(
            f"{snapshot.path} cannot be used: {error}. Delete it to go back to the one before."
        ) from None
    return PopulationManager(plan, algorithm, counters, validation)
