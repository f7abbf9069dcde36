"""Against a real scheduler and real workers, each a process of its own on loopback."""

import json
import logging
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import FIXTURES, generations, neat_text, outcome, plan_of, start, wait_for

import evolve
from evolve.backends.cluster import connection
from evolve.backends.cluster import file_bundle as bundle
from evolve.backends.cluster.file_bundle import make_bundle
from evolve.backends.hardware import Hardware
from evolve.training.remote import shipment_for

SLOW = {"population": 16, "episodes": 2, "validation_episodes": 6}


class Dask:
    """Its processes work in an empty folder, so a game can only reach them as bundle."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
        self.common = (*loopback, "--scheduler-file", "scheduler.json")
        self.scheduler = self._start("scheduler", "--port", "0")
        wait_for(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text().endswith("}"))
        self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def _start(self, *words, **environment):
        command = [sys.executable, "-m", "dask", *words, *self.common]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, **quiet))
        return self.processes[-1]

    def worker(self, name, **environment):
        return self._start(
            "worker", "--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", name, **environment
        )


@pytest.fixture
def dask(tmp_path_factory):
    yield (cluster := Dask(tmp_path_factory.mktemp("cluster")))
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture
def game():
    return f"{shutil.copytree(FIXTURES / 'slow_game', 'mine')}/game.py"


def test_workers_may_join_and_be_killed_mid_generation_and_unlike_ones_are_refused(dask, game, caplog, monkeypatch):
    first, seen, real = dask.worker("first"), [], connection.Cluster.collect
    dask.worker("stranger", NUMBA_CPU_NAME="generic")

    def collect(cluster):
        """Both happen while tasks of a generation are under way."""
        if generations("spread") and not seen:
            seen.append(dask.worker("second"))
            psutil.Process(first.pid).suspend()
            threading.Timer(1, first.kill).start()
            wait_for(lambda: cluster.slots() and "stranger" in caplog.text)
        return real(cluster)

    monkeypatch.setattr(connection.Cluster, "collect", collect)
    choices = {"seed": 1, "generations": 6, "settings": SLOW | {"options.pause": 0.002}}
    evolve.train(game, "spread", cluster=dask.address, **choices)
    assert first.wait() < 0 and any((dask.folder / "second").glob("**/levels/first.txt"))
    assert "Worker stranger at" in caplog.text and "its processor is x86_64 generic" in caplog.text.replace(
        os.uname().machine, "x86_64"
    )
    assert not any((dask.folder / "stranger").glob("**/game.py"))
    evolve.train(game, "alone", **choices)
    assert outcome("spread") == outcome("alone")


def test_a_compiled_game_an_edited_module_and_a_sweep_then_a_lost_scheduler(dask, game, caplog):
    caplog.set_level(logging.INFO, "evolve")
    for name in "ab":
        dask.worker(name)
    for algorithm in "neat", "es":
        for cluster in dask.address, None:
            evolve.train(
                "pendulum", f"{algorithm}-{bool(cluster)}", algorithm=algorithm, seed=1, generations=5, cluster=cluster
            )
        assert outcome(f"{algorithm}-True") == outcome(f"{algorithm}-False")
    before = evolve.train(game, "before", seed=1, generations=1, settings=SLOW, cluster=dask.address).history()[0].mean
    Path("mine/scoring.py").write_text("def miss(aim, target):\n    return 2 * abs(float(aim) - target)\n")
    assert (
        evolve.train(game, "after", seed=1, generations=1, settings=SLOW, cluster=dask.address).history()[0].mean
        == 2 * before
    )
    sweeps = [
        evolve.sweep("pendulum", f"sweep-{bool(cluster)}", seed=1, trials=3, generations=2, repeat=2, cluster=cluster)
        for cluster in (dask.address, None)
    ]
    spread, alone = ([trial["scores"] for trial in sweep.plan()["trials"]] for sweep in sweeps)
    assert spread == [pytest.approx(scores, rel=1e-5) for scores in alone]

    trainer = start(
        "train",
        "pendulum",
        "--run",
        "lost",
        "--seed",
        1,
        "--time",
        "1h",
        "--cluster",
        dask.address,
        stderr=subprocess.PIPE,
    )
    wait_for(lambda: generations("lost") > 2)
    dask.scheduler.kill()
    assert b"scheduler is lost" in trainer.communicate(timeout=60)[1].splitlines()[-1] and trainer.returncode == 1
    total = generations("lost") + 3
    evolve.resume("lost", generations=total)
    assert outcome("lost") == outcome(evolve.train("pendulum", "whole", seed=1, generations=total))


def test_a_local_cluster_listens_on_loopback_alone_and_leaves_nothing_behind():
    trainer = start("train", "cartpole", "--run", "a", "--time", "1h", "--cluster", "local", "--workers", 1)
    wait_for(lambda: generations("a"))
    family = [psutil.Process(trainer.pid), *psutil.Process(trainer.pid).children(recursive=True)]
    hosts = [port.laddr.ip for one in family for port in one.net_connections() if port.status == psutil.CONN_LISTEN]
    trainer.terminate()
    assert (set(hosts), trainer.wait()) == ({"127.0.0.1"}, 143)
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family), 20)


def test_only_the_files_that_a_game_names_are_sent(game, monkeypatch):
    for name in "secret.txt", "unused.py", "levels/.key", "art/tile7.png", "extra/a.bin":
        Path("mine", name).parent.mkdir(exist_ok=True)
        Path("mine", name).write_text("x")
    Path("outside.txt").write_text("x")
    Path("mine/levels/link.txt").symlink_to("../../outside.txt")
    with Path(game).open("a") as file:
        file.write('NAMES = ".", "", "/", "*", "../outside.txt", f"art/tile{7}.png", f"{7}.txt"\n')
        file.write(f'DOCSTRING = "{"longer than any file name " * 20}"\n')
    sent = {"game.py", "scoring.py", "levels/first.txt", "art/tile7.png"}
    assert set(make_bundle(Path(game).resolve()).files) == sent
    assert set(make_bundle(Path(game).resolve(), ["extra/*.bin"]).files) == {*sent, "extra/a.bin"}
    with pytest.raises(evolve.InputError, match="names no file"):
        make_bundle(Path(game).resolve(), ["../outside.txt"])
    monkeypatch.setattr(bundle, "MOST_BYTES", 100)
    with pytest.raises(evolve.InputError, match="sent to a cluster"):
        make_bundle(Path(game).resolve())


KILLER = """
import os
from evolve_games.xor import GAME
if "IS_WORKER" in os.environ:
    os.kill(os.getpid(), 9)
"""


def test_work_that_kills_each_worker_that_joins_stops_the_run(dask):
    Path("killer.py").write_text(KILLER)
    finished = threading.Event()

    def replace_workers():
        """Each new worker comes once the last has died, as a nanny's does."""
        for number in range(2 * connection.ATTEMPTS):
            worker = dask.worker(f"worker-{number}", IS_WORKER="1")
            wait_for(lambda worker=worker: finished.is_set() or worker.poll() is not None)
            if finished.is_set():
                return
        dask.scheduler.kill()

    nanny = threading.Thread(target=replace_workers)
    nanny.start()
    try:
        with pytest.raises(evolve.EvolveError, match="killed several"):
            evolve.train("killer.py", "a", generations=2, cluster=dask.address)
    finally:
        finished.set()
        nanny.join()
    assert evolve.Run("a").summary()["stop_reason"] == "error"


STALLING = """
import os, time
def eval_genome(genome, config):
    while os.path.exists({stall!r}):
        open({stalled!r}, "w").close()
        time.sleep(0.01)
    return genome.key
"""


def test_abandoned_work_frees_its_worker_and_ids_and_progress_are_as_at_home(dask):
    stall = Path("stall").resolve()
    stalled = Path("stalled").resolve()
    Path("ids.py").write_text(STALLING.format(stall=str(stall), stalled=str(stalled)))
    workers = [dask.worker(name) for name in "ab"]
    plan = plan_of("ids.py", 1, options={"neat_config": neat_text()})
    arena = plan.arena
    shares = set()

    def check():
        shares.add(arena.context.share_done)
        if stalled.exists():
            raise InterruptedError

    arena.context.check = check
    networks = arena.random_networks(8)
    seeds = np.array([1, 2])
    with arena, Hardware(cluster=dask.address).engaged(plan.arena, shipment_for(plan)):
        wait_for(lambda: arena.backend._cluster.slots() == 2)
        arena.backend.warm_up(networks)
        stall.touch()
        with pytest.raises(InterruptedError):
            arena.score(networks, seeds)
        wait_for(lambda: not all(psutil.Process(worker.pid).children() for worker in workers), 30)
        stall.unlink()
        stalled.unlink()
        shares.clear()
        spread = arena.score(networks, seeds).fitness
        assert any(0 < share < 1 for share in shares)
        assert np.array_equal(spread, arena.play(networks, seeds).fitness)
