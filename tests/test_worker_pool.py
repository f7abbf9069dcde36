"""The pool of worker processes: stopping it, its progress, and how it starts on Windows."""

import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import wait_for

from evolve.backends.local import process_pool as pool_module
from evolve.backends.local.context import ExecutionContext
from evolve.backends.local.process_pool import Pool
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

        def play(self, begin, end):
            if self.failing_job in range(begin, end):
                raise KeyError("the game's own bug")
            stall("play")
            return [job**2 for job in range(begin, end)]

    return Squares


SQUARES = [job**2 for job in range(20)]


@pytest.mark.parametrize("stage", ["start", "play"])
def test_work_is_abandoned_while_workers_are_stuck_and_the_pool_plays_on(stage):
    def check():
        if Path("stalled").exists():
            raise InterruptedError

    pool = Pool((host_class(), ()), ExecutionContext(Threads(2), check))
    Path(f"stall-{stage}").touch()
    with pytest.raises(InterruptedError):
        pool.play((None,), 20)
    Path(f"stall-{stage}").unlink()
    Path("stalled").unlink()
    assert pool.play((None,), 20) == SQUARES
    pool.close()


def test_one_workers_failure_does_not_wait_for_anothers_endless_episode():
    pool = Pool((host_class(), ()), ExecutionContext(Threads(2)))
    Path("stall-play").touch()
    with pytest.raises(EvolveError, match="own bug"):
        pool.play((1,), 2)
    pool.close()


def test_the_share_done_rises_while_the_pool_plays():
    shares = []
    context = ExecutionContext(Threads(1), lambda: shares.append(context.share_done), share_done=1.0)
    pool = Pool((host_class(), ()), context)
    pool.play((None,), 20)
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
    monkeypatch.setattr(pool_module, "sys", windows)
    monkeypatch.setattr(subprocess, "Popen", popen)
    pool = Pool((host_class(), ()), ExecutionContext(Threads(1)))
    assert pool.play((None,), 20) == SQUARES
    wait_for(lambda: "a host that prints" in capsys.readouterr().err, 30)
    pool.close()
    no_window = 0x08000000
    detached = 0x00000008
    assert [(bool(flag & no_window), bool(flag & detached)) for flag in flags] == [(True, False)]
