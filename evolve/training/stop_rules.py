"""When a run ends: the `[stop]` table, applied to how far it has come."""

from evolve.arenas.statistics import GenerationStats
from evolve.config.durations import parse_duration
from evolve.config.schema import Stop
from evolve.storage.champion import Champion
from evolve.training.counters import Counters


class StopRules:
    def __init__(self, stop: Stop) -> None:
        self._stop = stop
        self._budget = parse_duration(stop.time) if stop.time else None

    def reason(self, counters: Counters, champion: Champion | None) -> str | None:
        """The name of the first rule that holds."""
        stop = self._stop
        if stop.solved and champion and champion.info.solved:
            return "solved"
        rules = (
            ("fitness", getattr(counters, stop.fitness_of), stop.fitness),
            ("validation", champion.info.validation if champion else None, stop.validation),
            ("generations", counters.generations, stop.generations),
            ("evaluations", counters.evaluations, stop.evaluations),
            ("plateau", counters.generations - counters.improved, stop.plateau),
            ("time", counters.seconds - counters.budget_start, self._budget),
        )
        for reason, value, limit in rules:
            if limit is not None and value is not None and value >= limit:
                return reason
        return None

    def may_end_unchallenged(self, counters: Counters, stats: GenerationStats) -> bool:
        """Whether this generation reaches the fitness or completes the plateau, so that its best must challenge now."""
        stop = self._stop
        if stop.plateau is not None and counters.generations + 1 - counters.improved >= stop.plateau:
            return True
        fitness = getattr(stats, stop.fitness_of)
        return stop.fitness is not None and fitness is not None and bool(fitness >= stop.fitness)

    def time_left(self, counters: Counters) -> float | None:
        """The seconds that remain of the time budget after the last whole generation, if there is a budget."""
        return None if self._budget is None else max(0.0, self._budget - (counters.seconds - counters.budget_start))

    def spend_budget(self, counters: Counters) -> None:
        """Charge the rest of the time budget to a generation that was dropped, and so is not in `seconds`."""
        if time_left := self.time_left(counters):
            counters.budget_start -= time_left + 1e-6  # the margin covers rounding
