"""The pool of worker processes: stopping it, its progress, and how it starts on Windows."""

import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import wait_for

from evolve.backends.local import worker_process
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import ProcessPool
from evolve.backends.local.threads import Threads
from evolve.backends.local.worker import Host
from evolve.errors import EvolveError


def host_class():
    """A local class travels to the worker by value, so the worker does not import this file."""

    def stall(stage):
        while Path(f"stall-{stage}").exists():
            Path("stalled").touch()
            time.sleep(0.01)

    class Squares(Host):
        def __init__(self):
            print("a host that prints")
            stall("start")

        def load(self, failing_job):
            self.failing_job = failing_job

        def play(self, job):
            if job == self.failing_job:
                raise KeyError("the game's own bug")
            stall("play")
            return job**2

    return Squares


def squares(pool, jobs, failing_job=None):
    return pool.map(lambda host, job: host.play(job), jobs, setup=lambda host: host.load(failing_job))


SQUARES = [job**2 for job in range(20)]


@pytest.mark.parametrize("stage", ["start", "play"])
def test_work_is_abandoned_while_workers_are_stuck_and_the_pool_plays_on(stage):
    def check():
        if Path("stalled").exists():
            raise InterruptedError

    pool = ProcessPool(host_class(), ExecutionContext(Threads(2), check))
    Path(f"stall-{stage}").touch()
    with pytest.raises(InterruptedError):
        squares(pool, 20)
    Path(f"stall-{stage}").unlink()
    Path("stalled").unlink()
    assert squares(pool, 20) == SQUARES
    pool.close()


def test_one_workers_failure_does_not_wait_for_anothers_endless_episode():
    pool = ProcessPool(host_class(), ExecutionContext(Threads(2)))
    Path("stall-play").touch()
    with pytest.raises(EvolveError, match="own bug"):
        squares(pool, 2, failing_job=1)
    pool.close()


def test_the_share_done_rises_while_the_pool_plays():
    shares = []
    context = ExecutionContext(Threads(1), lambda: shares.append(context.share_done), share_done=1.0)
    pool = ProcessPool(host_class(), context)
    squares(pool, 20)
    pool.close()
    assert shares == sorted(shares)
    assert shares[0] == 0 < shares[-1] < context.share_done == 1


def test_on_windows_a_worker_opens_no_console_and_its_prints_still_show(monkeypatch, capsys):
    flags = []
    real_popen = subprocess.Popen

    def popen(*arguments, creationflags, **keywords):
        flags.append(creationflags)
        return real_popen(*arguments, **keywords)

    windows = SimpleNamespace(platform="win32", path=sys.path, executable=sys.executable, stderr=sys.stderr)
    monkeypatch.setattr(worker_process, "sys", windows)
    monkeypatch.setattr(subprocess, "Popen", popen)
    pool = ProcessPool(host_class(), ExecutionContext(Threads(1)))
    assert squares(pool, 20) == SQUARES
    wait_for(lambda: "a host that prints" in capsys.readouterr().err, 30)
    pool.close()
    no_window = 0x08000000
    detached = 0x00000008
    assert [(bool(flag & no_window), bool(flag & detached)) for flag in flags] == [(True, False)]
