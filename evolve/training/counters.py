"""How far a run has come."""

from dataclasses import dataclass, field

from evolve.arenas.statistics import GenerationStats


@dataclass
class Counters:
    """These are saved in every snapshot."""

    generations: int = 0
    evaluations: int = 0
    steps: int = 0
    seconds: float = 0.0
    budget_start: float = 0.0
    """The value of `seconds` when the present time budget was granted."""
    improved: int = 0
    """The value of `generations` when the champion last changed."""
    best: float | None = None
    """The last generation's best fitness."""
    mean: float | None = None
    worst: float | None = None
    tied: int = 0
    """How many generations in a row have given every genome the same fitness."""
    event: str | None = None
    """A change that the next row of the history will record."""
    marks: int = 0
    """How many of the algorithm's own events the history has recorded."""
    notes: dict[str, str] = field(default_factory=dict)
    """What the user has been told about the search, by its kind."""

    def add(self, stats: GenerationStats, crowned: bool, seconds: float) -> None:
        """Count a finished generation, which ended `seconds` into the run."""
        self.generations += 1
        self.evaluations += len(stats.fitness)
        self.steps += stats.steps
        self.seconds = seconds
        self.best = stats.best
        self.mean = stats.mean
        self.worst = stats.worst
        if crowned:
            self.improved = self.generations
        is_tied = len(stats.fitness) - stats.invalid > 1 and stats.best == stats.worst and stats.success < 1
        self.tied = self.tied + 1 if is_tied else 0

    def forget_scores(self) -> None:
        """Scores are no longer comparable with earlier ones."""
        self.best = None
        self.mean = None
        self.worst = None
        self.tied = 0
        self.improved = self.generations
        self.notes = {}
