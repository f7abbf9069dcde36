"""Other systems and file systems, imitated here."""

import ctypes
import errno
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from support import as_an_ordinary_user, cli_json, outcome, wait_for

import evolve
from evolve.cli import processes
from evolve.storage import locks
from evolve.storage.history import database_uri
from evolve.training import console_window


def train(run="a", generations=6, **choices):
    settings = {"population": 10, "snapshot_seconds": 0}
    return evolve.train("xor", run, seed=1, generations=generations, settings=settings, **choices)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\school\home\run\history.sqlite", "file:////school/home/run/history.sqlite"),
        (r"C:\my run?\100%\history.sqlite", "file:///C%3A/my%20run%3F/100%25/history.sqlite"),
    ],
)
def test_a_windows_path_gives_a_uri_that_names_no_host(path, uri):
    assert database_uri(PureWindowsPath(path)) == uri


@pytest.mark.skipif(os.name != "posix", reason="two leading slashes name a local folder only here")
def test_sqlite_opens_a_history_by_a_path_in_the_form_of_a_network_drives(caplog):
    run = train("a run? #1 100%")
    assert evolve.Run(f"/{run.path}").history() == run.history()
    assert not caplog.text


def test_the_history_uses_no_shared_memory_so_it_is_safe_across_hosts():
    seen = set()
    run = train(progress=lambda summary: seen.update(path.name for path in Path("a").iterdir()))
    assert "history.sqlite" in seen
    assert not seen & {"history.sqlite-wal", "history.sqlite-shm"}
    assert run.query("PRAGMA journal_mode") == [("delete",)]


@pytest.mark.parametrize("can_replace_open_files", [True, False])
def test_a_frozen_reader_of_the_history_does_not_stop_training(monkeypatch, can_replace_open_files):
    readers = []
    replace = Path.replace

    def replace_as_on_windows(source, target):
        if readers and target.name == "history.sqlite":
            raise PermissionError
        return replace(source, target)

    def read_and_freeze(summary):
        if summary["generations"] == 1:
            readers.append(sqlite3.connect("a/history.sqlite"))
            readers[0].execute("BEGIN")
            readers[0].execute("SELECT * FROM generations").fetchall()
        if summary["generations"] == 4:
            readers.pop().close()

    if not can_replace_open_files:
        monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    assert outcome(train(progress=read_and_freeze)) == outcome(train("b"))


def test_a_write_that_a_kill_cut_off_is_not_called_damage(caplog):
    run = train()
    code = """
import os, sqlite3
database = sqlite3.connect("a/history.sqlite")
database.execute("PRAGMA cache_size = 1")
database.execute("DELETE FROM generations")
database.execute("UPDATE summary SET json = zeroblob(1000000)")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(run.history()) == 6
    assert outcome(evolve.resume(run, generations=8)) == outcome(train("b", 8))
    assert "damaged" not in caplog.text


def test_a_file_system_that_cannot_sync_a_folder_works(monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    assert len(train().history()) == 6


def test_an_sqlite_that_cannot_serialize_works(monkeypatch):
    class Old(sqlite3.Connection):
        serialize = deserialize = None

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Old))
    run = evolve.resume(train(), generations=7)
    run.history_file.unlink()
    assert len(run.history()) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="drops a Linux capability")
def test_a_user_who_cannot_write_a_live_runs_folder_sees_it_running():
    run = train()
    with run.locked():
        subprocess.run(["chmod", "-R", "a-w", "a"], check=True)
        state = cli_json("status", "a", preexec_fn=as_an_ordinary_user)["state"]
        subprocess.run(["chmod", "-R", "u+w", "a"], check=True)
    assert state == "running"


@pytest.mark.parametrize("is_held", [True, False])
def test_on_windows_a_lock_is_probed_without_writing(monkeypatch, is_held):
    def locking(descriptor, mode, size):
        with pytest.raises(OSError, match="Bad file descriptor"):
            os.write(descriptor, b"x")
        if is_held:
            raise PermissionError

    Path("lock").touch()
    monkeypatch.setattr(locks, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(locking=locking, LK_NBLCK=2, LK_UNLCK=0))
    assert locks.is_held(Path("lock")) == is_held


def test_on_windows_a_detached_trainer_gets_a_console_with_no_window(monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32", executable="python"))
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: options["creationflags"])
    create_no_window, detached_process = 0x08000000, 0x8
    assert processes.launch(["resume"]) & (create_no_window | detached_process) == create_no_window


def test_on_windows_closing_the_console_waits_until_the_run_is_saved(monkeypatch):
    handlers, at_exit = [], []
    kernel = SimpleNamespace(SetConsoleCtrlHandler=lambda handler, add: add and handlers.append(handler))
    monkeypatch.setattr(console_window, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(console_window, "SAVING_SECONDS", 120)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE, raising=False)

    def close_the_window():
        wait_for(lambda: handlers and evolve.Run("a").recorded_summary()["generations"])
        ctrl_c, close = 0, 2
        at_exit.extend([handlers[0](ctrl_c), handlers[0](close), evolve.Run("a").recorded_summary()])

    windows = threading.Thread(target=close_the_window)
    windows.start()
    train(generations=10**9)
    windows.join()
    assert (at_exit[:2], at_exit[2]["interrupted_by"]) == ([0, 1], "a closed terminal")
