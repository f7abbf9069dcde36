"""Whatever happens to the compile cache, the worst outcome is compiling again."""

import ctypes
import errno
import shutil
from pathlib import Path

import pytest

from evolve.compiled import cache, internals
from evolve.compiled.jit import bound, kernel

OPAQUE = None


def treble(x):
    return 3 * x


def reads_something_opaque(x):
    return OPAQUE(x)


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """An empty cache, and a list that grows whenever code is compiled for it."""
    saves = []
    real_save = cache.CodeStore.save
    monkeypatch.setattr(cache.CodeStore, "save", lambda *arguments: saves.append(real_save(*arguments)))
    monkeypatch.setenv("EVOLVE_CACHE", str(tmp_path / "cache"))
    cache.cache_folder.cache_clear()
    cache._warn_uncached.cache_clear()
    yield saves
    cache.cache_folder.cache_clear()


def flip_a_bit(content):
    damaged = bytearray(content)
    damaged[content.index(b"ELF" if b"ELF" in content else b"treble") + 100] ^= 1
    return bytes(damaged)


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:100], flip_a_bit])
def test_damaged_code_is_compiled_again_and_replaced(damage, saved):
    assert [kernel(treble)(2) for _ in range(2)] == [6, 6]
    assert len(saved) == 1
    (file,) = cache.cache_folder().iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [kernel(treble)(2) for _ in range(2)] == [6, 6]
    assert len(saved) == 2


def test_code_under_the_name_of_other_code_is_not_run():
    kernel(treble)(2)
    (for_integers,) = cache.cache_folder().iterdir()
    kernel(treble)(0.5)
    (for_floats,) = set(cache.cache_folder().iterdir()) - {for_integers}
    shutil.copy(for_integers, for_floats)
    assert kernel(treble)(0.5) == 1.5


def test_a_full_disk_is_named_once_and_nothing_is_left_on_it(monkeypatch, caplog):
    def write_until_full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    assert [kernel(treble)(x) for x in (2, 0.5)] == [6, 1.5]
    assert caplog.text.count("No space left") == 1
    assert not list(cache.cache_folder().iterdir())


def test_another_kind_of_processor_has_code_of_its_own(monkeypatch, saved):
    kernel(treble)(2)
    triple, name, features = internals.target_description()
    monkeypatch.setattr(cache, "target_description", lambda: (triple, name, features + ",-other"))
    cache.cache_folder.cache_clear()
    assert kernel(treble)(2) == 6
    assert len(saved) == 2


def test_code_that_cannot_be_fingerprinted_is_not_cached(saved):
    callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(treble)
    assert kernel(bound(reads_something_opaque, OPAQUE=callback))(2) == 6
    assert not saved
