"""Real trainers, real signals and real files."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT, as_an_ordinary_user, cli, cli_json, create, generations, outcome, start, wait_for

import evolve
from evolve.algorithms import ALGORITHMS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux signals and limits")

SMALL = {"population": 30, "episodes": 1, "validation_episodes": 20, "snapshot_seconds": 0.02}


def endless(folder="a", **choices):
    return create("pendulum", folder, seed=8, time="5m", **{"settings": SMALL} | choices)


def matches_an_unbroken_run(run, algorithm="neat"):
    total = generations(run) + 30
    evolve.resume(run, generations=total)
    settings = SMALL | {"snapshot_seconds": 15}
    return outcome(run) == outcome(
        evolve.train("pendulum", seed=8, algorithm=algorithm, generations=total, settings=settings)
    )


def killed(process):
    process.kill()
    process.wait()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_kills_lose_nothing(algorithm):
    run = endless(algorithm=algorithm)
    trainer = start("resume", run.path)
    wait_for(run.history_file.exists)
    killed(trainer)  # before its first generation
    trainer = start("resume", run.path)
    wait_for(lambda: generations(run) > 20)
    while not any(run.snapshots.glob("*.partial")):
        assert trainer.poll() is None
    killed(trainer)  # inside a write
    assert run.summary()["state"] == "crashed"
    assert matches_an_unbroken_run(run, algorithm)
    assert not any(run.path.glob("**/*.partial"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_and_records_why(number):
    run = endless()
    trainer = start("resume", run.path, "--json", stdout=subprocess.PIPE)
    wait_for(lambda: generations(run) > 5)
    trainer.send_signal(number)
    printed = json.loads(trainer.communicate(timeout=60)[0])
    assert trainer.returncode == 128 + number
    assert (printed["state"], printed["stop_reason"], printed["interrupted_by"]) == (
        "stopped",
        "interrupted",
        number.name,
    )
    assert (run.snapshots / f"{printed['generations']:012d}.npz").exists()
    assert matches_an_unbroken_run(run)


def test_ctrl_c_does_not_wait_for_a_generation_that_would_take_hours():
    run = endless(settings={"population": 5000, "options.max_ticks": 2 * 10**9})
    trainer = start("resume", run.path)
    wait_for(lambda: any(run.snapshots.glob("*.npz")))
    time.sleep(0.3)
    trainer.send_signal(signal.SIGINT)
    assert trainer.wait(timeout=60) == 130
    assert (run.summary()["stop_reason"], run.summary()["generations"]) == ("interrupted", 0)


def test_a_broken_pipe_does_not_stop_training():
    trainer = start("train", "xor", "--run", "a", "--time", "1.5s", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    trainer.stdout.close()
    assert trainer.wait(timeout=200) == 0
    assert evolve.Run("a").summary()["stop_reason"] == "time"


def test_a_detached_run_is_watched_copied_guarded_and_stopped():
    sets = [f"--set={key}={value}" for key, value in SMALL.items()]
    assert (
        cli_json("train", "pendulum", "--run", "a", "--seed", 8, "--time", "5m", *sets, "--detach")["state"]
        == "running"
    )
    try:
        wait_for(lambda: generations("a") > 5)
        assert "being trained already" in cli("resume", "a", status=2).stderr
        assert len(evolve.load("a").activate([1, 0, 0])) == 1
        for copy in range(3):
            subprocess.run(["cp", "-r", "a", f"copy{copy}"], check=False, capture_output=True)
        assert cli_json("status", "a")["state"] == "running"
    finally:
        stopped = cli_json("stop", "a")
    assert (stopped["state"], stopped["interrupted_by"]) == ("stopped", "evolve stop")
    wait_for(lambda: "evolve resume" in Path("a/train.log").read_text())
    assert "algorithm" in cli("resume", "a", "--detach", "--set", "algorithm=es", status=2).stderr
    assert all(matches_an_unbroken_run(evolve.Run(f"copy{copy}")) for copy in range(3))


def test_a_full_disk_gives_a_message_and_a_run_that_resumes():
    import resource

    run = endless()
    evolve.resume(run, generations=5)
    limit = 400_000
    done = cli(
        "resume",
        "a",
        "--time",
        "2m",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "Cannot write" in done.stderr
    assert "Traceback" not in done.stderr
    assert matches_an_unbroken_run(run)


def test_another_system_error_is_not_blamed_on_the_disk():
    with pytest.raises(evolve.EvolveError, match=r"^.{0,40}No such file.*absent\.log"):
        evolve.resume(endless(), progress=lambda summary: Path("absent.log").stat())


def test_a_read_only_run_can_be_read_and_says_so_on_resume():
    run = evolve.resume(endless(), generations=5)
    subprocess.run(["chmod", "-R", "a-w", "a"], check=True)
    assert cli_json("status", "a", preexec_fn=as_an_ordinary_user)["generations"] == 5
    assert "Cannot write" in cli("resume", "a", "--generations", 9, status=1, preexec_fn=as_an_ordinary_user).stderr
    subprocess.run(["chmod", "-R", "u+w", "a"], check=True)
    assert matches_an_unbroken_run(evolve.Run(shutil.move(run.path, "moved")))


def test_a_read_only_install_compiles_once_and_a_read_only_home_every_time(tmp_path):
    shutil.copytree(ROOT / "evolve", "site/evolve", ignore=shutil.ignore_patterns("__pycache__"))
    subprocess.run(["chmod", "-R", "a-w", "site"], check=True)
    code = """
import logging, numpy
from evolve.algorithms import fixed_topology
logging.basicConfig(level=logging.INFO)
fixed_topology.fill_normal(1, numpy.zeros(1, "f4"), 0, 1)
assert "/site/" in fixed_topology.__file__
"""

    def notes(home):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / home), "EVOLVE_CACHE": "", "NUMBA_CACHE_DIR": ""}
        how = {"cwd": "site", "env": env, "preexec_fn": as_an_ordinary_user, "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-c", code], check=True, **how).stderr

    assert "Compiling" in notes("home")
    assert notes("home") == ""
    assert "Set EVOLVE_CACHE" in notes("site/home")
    subprocess.run(["chmod", "-R", "u+w", "site"], check=True)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_generation_waits_for_code_that_warming_up_has_missed(algorithm):
    code = f"""
import evolve
from evolve.compiled import cache
def forbid(summary):
    cache.CodeStore.load = None
evolve.train("cartpole", algorithm="{algorithm}", generations=30, progress=forbid)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_signal_that_lands_in_a_finalizer_still_ends_the_command():
    code = """
import signal
from evolve import cli
class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
cli.app = lambda prog_name: [Doomed()].clear()
cli.main()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 143


def test_the_api_saves_and_then_raises_keyboard_interrupt():
    run = endless()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    with pytest.raises(KeyboardInterrupt):
        evolve.resume(run, progress=lambda summary: summary["generations"] and signal.raise_signal(signal.SIGINT))
    assert run.summary()["stop_reason"] == "interrupted"
