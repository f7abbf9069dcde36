"""Damaged, moved and foreign run folders."""

import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import outcome, resume_study

import evolve
from evolve.errors import DamagedError
from evolve.files import user_folder
from evolve.play import scores
from evolve.storage.champion import Champion
from evolve.storage.snapshot import SNAPSHOT_FORMAT, read_snapshot, write_archive
from evolve.storage.study import find_folder

SETTINGS = {"population": 30, "episodes": 2, "snapshot_seconds": 0}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    return [
        evolve.train("pendulum", folder / str(count), seed=3, generations=count, settings=SETTINGS)
        for count in (12, 20)
    ]


@pytest.fixture
def run(originals):
    return evolve.Run(shutil.copytree(originals[0], "a moved rün"))


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if path.suffix != ".sqlite" else 4096] ^= 4
    path.write_bytes(data)


@pytest.mark.parametrize("harm", [truncate, flip, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize("count", [1, 3])
def test_a_damaged_snapshot_is_named_and_the_one_before_is_used(run, originals, harm, count, caplog):
    harmed = run.snapshot_files()[:count]
    for path in harmed:
        harm(path)
    evolve.resume(run, generations=20)
    assert all(path.name in caplog.text and Path(f"{path}.damaged").exists() for path in harmed)
    assert outcome(run) == outcome(originals[1])


@pytest.mark.parametrize("harm", [truncate, flip, Path.unlink])
@pytest.mark.parametrize("name", ["history.sqlite", "champion.json"])
def test_the_history_and_the_champion_are_rebuilt(run, originals, name, harm, caplog):
    harm(run.path / name)
    assert (run.history(), run.champion().to_json()) == (originals[0].history(), originals[0].champion().to_json())
    assert run.summary()["generations"] == 12
    caplog.clear()
    assert outcome(evolve.resume(run)) == outcome(originals[0])
    assert name in caplog.text
    assert (run.path / f"{name}.damaged").exists() == (harm is not Path.unlink)


def test_a_missing_config_is_rebuilt(run, originals):
    run.config_file.unlink()
    assert outcome(evolve.resume(run, generations=20)) == outcome(originals[1])


def test_a_champion_from_lost_generations_stays_until_it_is_beaten(run, originals):
    newer = evolve.train("pendulum", "later", seed=3, generations=60, settings={"population": 600})
    shutil.copy(newer.champion_file, run.champion_file)
    assert outcome(evolve.resume(run, generations=20))[0] == outcome(originals[1])[0]
    assert run.champion().rank == newer.champion().rank > originals[1].champion().rank
    evolve.resume(run, generations=21, settings={"population": 31})
    assert run.champion().network.same_as(newer.champion().network)


@given(place=st.floats(0, 1, exclude_max=True), bit=st.integers(0, 7), near_end=st.booleans())
def test_no_flipped_bit_is_read_as_data(originals, place, bit, near_end):
    snapshot, champion = originals[0].snapshot_files()[0], originals[0].champion_file
    for path in snapshot, champion:
        data = bytearray(path.read_bytes())
        data[-1 - int(place * 900) if near_end else int(place * len(data))] ^= 1 << bit
        Path(path.name).write_bytes(data)
        try:
            if path is champion:
                assert Champion.load(Path(path.name)).to_json() == champion.read_text()
            else:
                read, whole = read_snapshot(Path(path.name)), read_snapshot(path)
                assert read.notes == whole.notes
                assert all(str(read.arrays[key].tolist()) == str(array.tolist()) for key, array in whole.arrays.items())
        except evolve.InputError as error:
            assert path.name in str(error)


@pytest.mark.parametrize("part", ["config", "champion", "snapshot", "history"])
def test_a_newer_format_is_refused_by_name_and_left_alone(run, part):
    if part == "snapshot":
        path, notes, arrays = read_snapshot(run.snapshot_files()[0])
        write_archive(path, notes | {"format": SNAPSHOT_FORMAT + 1}, arrays)
    elif part == "history":
        database = sqlite3.connect(run.history_file)
        database.execute("PRAGMA user_version = 2")
        database.close()
    else:
        path = getattr(run, f"{part}_file")
        path.write_text(path.read_text().replace("format = 1", "format = 2").replace('"format": 1', '"format": 2'))
    with pytest.raises(evolve.InputError, match=r"format version \d"):
        evolve.resume(run)
    assert not list(run.path.glob("**/*.damaged"))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_snapshot_with_a_pickle_in_it_runs_nothing(run):
    path, notes, arrays = read_snapshot(run.snapshot_files()[0])
    write_archive(path, notes, arrays | {"scaling": np.array([Trap()])})
    with pytest.raises(DamagedError):
        read_snapshot(path)
    assert not Path("ran").exists()


@pytest.mark.parametrize("edge", ["[9999, 1.0]", "[-1, 1.0]", "[0, NaN]"])
def test_a_champion_whose_edges_lead_nowhere_is_refused(run, edge):
    text = run.champion_file.read_text().replace('"edges": [[', f'"edges": [{edge}, [', 1)
    Path("forged.json").write_text(text[: text.rindex(',\n  "checksum"')] + "}")
    with pytest.raises(DamagedError, match=r"forged\.json"):
        evolve.load("forged.json")


def test_a_rename_that_is_refused_for_a_moment_as_on_windows_goes_through(monkeypatch):
    real, refusals = Path.replace, [PermissionError()] * 3

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    assert evolve.train("xor", "a run, déjà vu", generations=2).champion().info.game == "xor"
    assert not refusals


@pytest.mark.parametrize(
    "harm", [truncate, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(bytes(900)), Path.unlink]
)
def test_a_damaged_config_is_rebuilt_and_plots_meanwhile(run, originals, harm):
    from evolve_viewer import plots

    harm(run.config_file)
    run.history_file.unlink()
    assert plots.plot([run], Path("a.png"), "generations").exists()
    assert outcome(evolve.resume(run, generations=20)) == outcome(originals[1])
    assert (run.path / "config.toml.damaged").exists() == (harm is not Path.unlink)


def test_a_slip_in_an_edited_config_is_reported_and_left_to_mend(run):
    edited = run.config_file.read_text().replace("population = 30", "population = = 40")
    run.config_file.write_text(edited)
    with pytest.raises(evolve.InputError, match=r"line \d+.*Mend it"):
        evolve.resume(run)
    assert run.config_file.read_text() == edited


@pytest.mark.parametrize("harm", [truncate, flip, Path.unlink, lambda path: path.write_text("{}")])
def test_a_damaged_study_is_rebuilt_from_its_copy(harm, caplog):
    study = evolve.repeat("xor", 2, "s", seed=1, generations=2, settings={"population": 8})
    before = study.summary()
    harm(study.plan_file)
    assert find_folder("s").summary() == before
    assert resume_study(study).summary()["scores"] == before["scores"]
    assert "Rebuilding" in caplog.text


@pytest.mark.parametrize("content", [b"\xfe" * 5000, b"SQLite format 3\0" + b"\1" * 5000])
def test_damaged_scores_are_set_aside_and_start_afresh(content):
    user_folder().mkdir()
    (user_folder() / "scores.sqlite").write_bytes(content)
    assert scores.personal_record("xor", {}) is None
    scores.save_score("xor", {}, 3.0, True)
    assert scores.personal_record("xor", {})["best"] == 3
    assert (user_folder() / "scores.sqlite.damaged").read_bytes() == content
