"""Handing a plan to other hardware, and opening it again in a cluster's worker."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from evolve.arenas.arena import Arena
from evolve.backends.hardware import Hardware, Shipment
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.threads import Threads
from evolve.config.plan import RunPlan
from evolve.config.tables import Table
from evolve.errors import EvolveError
from evolve.targets import trust
from evolve.targets.names import named_by_user, script_name
from evolve.targets.target import plan_from_table


def shipment_for(plan: RunPlan) -> Shipment:
    """What a worker needs in order to open the plan's game."""
    config = plan.config
    script = script_name(config.game)
    return Shipment(
        script=Path(script.file) if script else None,
        assets=config.assets or (),
        authorise=partial(trust.require_assets, config.game, config.assets),
        opener=lambda key: partial(_arena_in_worker, key, config.table(), plan.arena.fingerprint),
    )


def check_hardware(hardware: Hardware, plan: RunPlan) -> None:
    """Refuse hardware that cannot play the plan's game."""
    hardware.check(plan.arena, shipment_for(plan))


def plan_in_worker(bundle_key: str, table: Table, get_ready: Callable[[RunPlan], None]) -> RunPlan:
    """In a cluster's worker: a plan that is ready to play, from the copy of its game in a bundle of files."""
    from evolve.backends.cluster.file_bundle import unpacked

    with unpacked(bundle_key) as folder:
        script = script_name(table["game"])
        game = script.in_file(folder / Path(script.file).name) if script else table["game"]
        plan = plan_from_table(table | {"game": named_by_user(game)}, ExecutionContext(Threads(1)))
        get_ready(plan)
    return plan


def _arena_in_worker(bundle_key: str, table: Table, fingerprint: str) -> Arena:
    arena = plan_in_worker(bundle_key, table, lambda plan: plan.arena.warm_up(plan.arena.random_networks(1))).arena
    if arena.fingerprint != fingerprint:
        raise EvolveError(f"A worker of the cluster has other rules for {arena.name}. Install the same packages there.")
    return arena
