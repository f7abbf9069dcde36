"""Containers with a CPU quota, and processors that lack FMA, both imitated."""

import os
from pathlib import Path

import pytest

from evolve.backends.local import threads
from evolve.champions.loading import open_game
from evolve.compiled import jit

V1 = "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/"


def v1_files(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "workers"),
    [
        ("0::/", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/", {"cpu.max": "9900000 100000\n"}, 64),
        ("0::/", {"cpu.max": ""}, 64),
        ("0::/pod/box", {"pod/cpu.max": "400000 100000\n", "pod/box/cpu.max": "800000 100000\n"}, 4),
        (V1, v1_files("cpu,cpuacct", 300000), 3),
        (V1, v1_files("cpu/docker/a", 500000), 5),
        (V1, v1_files("cpu,cpuacct", -1), 64),
        (None, {}, 64),
    ],
)
def test_a_quota_sets_the_default_number_of_workers(groups, files, workers, monkeypatch):
    for name, text in files.items():
        Path("root", name).parent.mkdir(parents=True, exist_ok=True)
        Path("root", name).write_text(text)
    if groups:
        Path("groups").write_text(groups)
    monkeypatch.setattr(threads, "OWN_GROUPS", Path("groups"))
    monkeypatch.setattr(threads, "GROUP_ROOT", Path("root"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    assert threads.Threads().count == workers
    assert threads.Threads(7).count == 7


@pytest.mark.parametrize(
    ("triple", "features", "warnings"),
    [("x86_64-pc-linux", "+avx,-fma,-fma4", 1), ("x86_64-pc-linux", "+avx,+fma,-fma4", 0), ("arm64-apple", "", 0)],
)
def test_a_processor_without_fma_is_told_once(triple, features, warnings, monkeypatch, caplog):
    monkeypatch.setattr(jit, "target_description", lambda: (triple, "some", features))
    jit.warn_if_slow_processor.cache_clear()
    for _ in range(2):
        open_game("xor").compiled()
    assert caplog.text.count("FMA") == warnings
