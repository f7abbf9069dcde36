"""The public functions that train: one run, several seeds, or a sweep of settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from evolve.backends.hardware import Hardware
from evolve.files import Place
from evolve.search.creation import SweepRequest, create_repeat, create_sweep
from evolve.search.trainer import train_study
from evolve.storage.run import Run
from evolve.storage.study import Change, Study
from evolve.training.creation import RunRequest, create
from evolve.training.trainer import NO_CHANGE, Progress, train_run


def train(
    target: Place,
    run: Place | None = None,
    *,
    algorithm: str | None = None,
    seed: int | None = None,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_config: Place | None = None,
    neat_version: str | None = None,
    start: Place | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Run:
    """Start a new run, and train until a stop rule holds.

    On Ctrl-C or SIGTERM the run is saved, and then the signal takes its usual course.

    Args:
        target: A game or preset, a `.toml` config, `FILE.py`, `FILE.py:Name` or `gym:ID`.
        run: The run's folder, which must be new or empty. By default, a new one under `checkpoints/`.
        algorithm: `neat`, `mutation`, `es` or `cma`.
        seed: Makes the run repeatable. By default it is drawn at random.
        generations: Stop at this many generations. It replaces the config's stop rules.
        time: Stop after this much training, such as "8h" or a number of seconds. It replaces them too.
        settings: Config keys, dotted or nested, such as `{"population": 64, "options.max_ticks": 500}`.
        neat_config: A neat-python config to take the settings from.
        neat_version: The release of neat-python that made `neat_config` or `start`, if they do not tell.
        start: A champion, a run or a neat-python file, whose networks go into generation 0.
        game: A game to use in place of the one that a config names.
        workers: The cores to use. By default, all.
        device: "cpu", or "cuda" for an NVIDIA GPU.
        cluster: A Dask scheduler's address, a `distributed.Client`, or "local".
        progress: Is called with the run's summary a few times a second.

    Returns:
        The run, whose `summary`, `history` and `champion` give its results.

    Raises:
        InputError: An argument, a setting or the game is bad. No folder has been made.
        EvolveError: Training failed. The run is saved, and can be resumed.

    Example:
        >>> run = evolve.train("xor", seed=1, settings={"population": 64})
        >>> run.summary()["stop_reason"]
        'solved'
    """
    hardware = Hardware(workers, device, cluster)
    request = RunRequest(target, algorithm, seed, generations, time, settings, neat_config, neat_version, start, game)
    return train_run(create(request, run, hardware), NO_CHANGE, hardware, progress)


def resume(
    run: Place | None = None,
    *,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Run:
    """Go on with a run, exactly where it was.

    Args:
        run: The run's folder. By default, the newest under `checkpoints/`.
        generations: Stop at this total of generations. It replaces the run's stop rules.
        time: A new time budget. It replaces them too.
        settings: Config keys to change from here on.
        game: The run's own Python file, if that has moved or you have not trained from it.
        workers: As for `train`, like `device`, `cluster` and `progress`.

    Returns:
        The run.

    Raises:
        InputError: There is no such run, it is being trained already, or it cannot take the changes.
        EvolveError: Training failed. The run is saved, and can be resumed.

    Example:
        >>> evolve.resume("checkpoints/night", time="8h")
    """
    change = Change(generations=generations, time=time, settings=dict(settings or {}), game=game)
    return train_run(Run.find(run), change, Hardware(workers, device, cluster), progress)


def repeat(
    target: Place,
    count: int,
    run: Place | None = None,
    *,
    algorithm: str | None = None,
    seed: int | None = None,
    generations: int | None = None,
    time: str | float | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_config: Place | None = None,
    neat_version: str | None = None,
    start: Place | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Study:
    """Train on several seeds, one after another, and compare their champions on unseen episodes.

    Args:
        target: As for `train`, like every argument that is not described here.
        count: How many seeds to train on. They count up from `seed`.
        run: The folder that will hold all the runs.
        time: The budget of each run.

    Returns:
        The study, whose `summary` has each run's score and their median.

    Raises:
        InputError: An argument, a setting or the game is bad, or there is no stop rule.
        EvolveError: Training failed. `evolve resume` goes on from there.

    Example:
        >>> evolve.repeat("acrobot", 6, time="10s").summary()["median"]
    """
    hardware = Hardware(workers, device, cluster)
    request = RunRequest(target, algorithm, seed, generations, time, settings, neat_config, neat_version, start, game)
    return train_study(create_repeat(request, count, run, hardware), NO_CHANGE, hardware, progress)


def sweep(
    target: Place,
    run: Place | None = None,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    trials: int | None = None,
    time: str | float | None = None,
    repeat: int | None = None,
    generations: int | None = None,
    algorithm: str | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    neat_config: Place | None = None,
    neat_version: str | None = None,
    start: Place | None = None,
    game: str | None = None,
    workers: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    progress: Progress | None = None,
) -> Study:
    """Search for good settings, or compare those in a grid. Called again on the same folder, it goes on.

    Args:
        target: As for `train`, like every argument that is not described here.
        run: The sweep's folder.
        grid: The values to try for each config key. Every combination is trained, in place of a search.
        trials: The most settings that a search tries.
        time: The time for the whole sweep. A search takes 10 minutes by default.
        repeat: How many seeds each trial, or each cell of the grid, is trained on. By default, 3.
        generations: The budget of each run.

    Returns:
        The study, whose `summary` has the results. A search also writes `best.toml`.

    Raises:
        InputError: An argument, a setting or the game is bad, or the folder holds other work.
        EvolveError: A search lacks the `sweep` extra, or training failed.

    Example:
        >>> evolve.sweep("pendulum", "tuning", time="5m").summary()["best"]
    """
    hardware = Hardware(workers, device, cluster)
    each_run = RunRequest(target, algorithm, seed, generations, None, settings, neat_config, neat_version, start, game)
    request = SweepRequest(each_run, grid, trials, time, repeat)
    return train_study(create_sweep(request, run, hardware), NO_CHANGE, hardware, progress)
