"""Other people's folders, and the user's own files."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from evolve_viewer import plots, watching
from PIL import Image, ImageDraw
from support import cli, create, outcome, resume_study

import evolve
from evolve.backends.hardware import Hardware
from evolve.cli.authoring import new
from evolve.search.creation import SweepRequest, create_sweep
from evolve.storage.snapshot import as_array, read_snapshot, write_archive
from evolve.storage.study import Study
from evolve.targets import trust
from evolve.training.creation import RunRequest
from evolve.training.interrupts import request_stop

TINY = {"population": 8}


@pytest.fixture
def run():
    return evolve.train("xor", "theirs", seed=1, generations=2, settings=TINY)


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(path).read_text(), flags=re.MULTILINE)
    assert count
    Path(path).write_text(text)


def edit_json(path, **changes):
    body = json.loads(Path(path).read_text())
    del body["checksum"]
    Path(path).write_text(json.dumps(body | changes))


def become_another_user(monkeypatch):
    monkeypatch.setenv("EVOLVE_DATA", str(Path("another user").absolute()))
    trust._named_now.clear()


OPENINGS = {
    "watch": lambda: watching.watch("theirs", watching.Choices()),
    "record": lambda: watching.record("theirs", watching.Choices(), Path("a.gif"), 1),
    "resume": lambda: evolve.resume("theirs"),
    "eval": lambda: evolve.evaluate("theirs"),
    "train": lambda: evolve.train("theirs/config.toml"),
    "check": lambda: evolve.check("theirs/config.toml"),
    "sweep": lambda: evolve.sweep("theirs/config.toml"),
    "evaluator": lambda: evolve.Evaluator("theirs/config.toml"),
}


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("has_format", [True, False])
def test_no_way_of_opening_a_run_runs_its_code(run, opening, has_format):
    Path("theirs/game.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w')")
    edit(run.config_file, "^game = .*", 'game = "game.py"')
    edit_json(run.champion_file, game=str(run.path / "game.py"))
    if not has_format:
        edit(run.config_file, "^format = .*\n", "")
    with pytest.raises(evolve.InputError, match="--game"):
        OPENINGS[opening]()
    assert not Path("ran").exists()


def test_a_search_and_its_best_config_run_no_code_either():
    study = create_sweep(SweepRequest(RunRequest("xor", generations=1), trials=1), "s", Hardware())
    Path("s/game.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w')")
    study.best_file.write_text('game = "game.py"')
    plan = study.plan()
    plan["base"]["game"] = str(study.path / "game.py")
    study.save(plan)
    for opening in lambda: resume_study(study), lambda: evolve.train(study.best_file):
        with pytest.raises(evolve.InputError, match="--game"):
            opening()
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "name",
    [
        "history.sqlite",
        "history.sqlite-journal",
        "train.log",
        "lock",
        "stop",
        "champion.json",
        "config.toml",
        "snapshots",
        "champions",
    ],
)
def test_a_link_in_a_run_is_refused_and_never_written_through(run, name):
    outside = Path("outside").absolute()
    inside = run.path / name
    if inside.exists():
        inside.rename(outside)
    inside.symlink_to(outside)
    before = [(path, path.is_file() and path.read_bytes()) for path in [*Path().glob("outside*"), *outside.glob("*")]]
    with pytest.raises(evolve.InputError, match="is a link"):
        evolve.resume(run, generations=3, settings={"options.max_ticks": 3})
    assert not request_stop(run)
    assert before == [
        (path, path.is_file() and path.read_bytes()) for path in [*Path().glob("outside*"), *outside.glob("*")]
    ]


def test_detaching_writes_through_no_link(run):
    Path("notes.txt").write_text("mine")
    run.log_file.symlink_to("../notes.txt")
    assert "is a link" in cli("resume", "theirs", "--generations", 3, "--detach", status=2).stderr
    assert Path("notes.txt").read_text() == "mine"


def test_links_under_the_names_of_unfinished_files_and_hard_links_are_harmless(run):
    Path("notes.txt").write_text("mine")
    for name in "champion.json", "history.sqlite", "config.toml", "snapshots/000000000003.npz":
        (run.path / f"{name}.evolve.partial").symlink_to(Path("notes.txt").absolute())
    os.link(run.history_file, "backup.sqlite")
    backup = Path("backup.sqlite").read_bytes()
    assert len(evolve.resume(run, generations=3).history()) == 3
    assert (Path("notes.txt").read_text(), Path("backup.sqlite").read_bytes()) == ("mine", backup)


def test_a_studys_run_may_not_be_a_link_to_another_folder(run):
    study = evolve.repeat("xor", 2, "s", seed=1, generations=1, settings=TINY)
    shutil.rmtree("s/seed-2")
    Path("s/seed-2").symlink_to(run.path)
    before = outcome(run)
    with pytest.raises(evolve.InputError, match="is a link"):
        resume_study(study, generations=5)
    assert outcome(run) == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_place_of_a_file_is_refused_at_once(run):
    run.champion_file.unlink()
    os.mkfifo(run.champion_file)
    with pytest.raises(evolve.InputError, match="not an ordinary file"):
        evolve.load(run)


ENDLESS = "WITH RECURSIVE n(json) AS (SELECT zeroblob(9) UNION ALL SELECT json FROM n) SELECT json FROM n"


@pytest.mark.parametrize(
    "script",
    [
        f"DROP TABLE summary; CREATE VIEW summary AS {ENDLESS}",
        "DROP TABLE generations; CREATE TABLE generations (generation)",
        "CREATE TRIGGER trap AFTER UPDATE ON summary BEGIN DELETE FROM generations; END",
    ],
)
def test_a_history_that_holds_a_program_is_never_run(run, script):
    before = run.history()
    with closing(sqlite3.connect(run.history_file)) as database:
        database.executescript(script)
    assert (run.summary()["generations"], run.history()) == (2, before)
    for path in run.snapshot_files():
        _, notes, arrays = read_snapshot(path)
        write_archive(path, notes, arrays | {"history": as_array(run.history_file.read_bytes())})
    with pytest.raises(evolve.InputError, match="not those of a history"):
        run.summary()
    assert len(evolve.resume(run, generations=3).history()) == 3


def test_a_stored_summary_of_the_wrong_shape_or_with_control_codes_does_no_harm(run):
    summary = run.recorded_summary()
    for stored in {"champion": 5}, {"error": "\x1b]0;title\x07"}:
        with closing(sqlite3.connect(run.history_file)) as database, database:
            database.execute("UPDATE summary SET json = ?", [json.dumps(summary | stored)])
        printed = cli("status", "theirs").stdout
        assert "from generation" in printed
        assert "\x1b" not in printed


def paint_track(path):
    picture = Image.new("RGB", (800, 600), "white")
    pen = ImageDraw.Draw(picture)
    pen.ellipse((50, 50, 750, 550), outline="black", width=90)
    pen.rectangle((390, 60, 410, 130), fill=(0, 255, 0))
    picture.save(path)


@pytest.mark.parametrize(
    "lines",
    [
        '[options]\ntrack = "../private.png"',
        '[options]\ntrack = "link.png"',
        '"options.track" = "private.png"',
        '[when.neat.options]\ntrack = "~/private.png"',
    ],
)
def test_a_stored_config_reads_no_picture_from_outside_its_run(lines, monkeypatch):
    paint_track("private.png")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    run = create("racing", "theirs", generations=1, settings=TINY)
    run.history_file.touch()
    (run.path / "link.png").symlink_to("../private.png")
    run.config_file.write_text(f'format = 1\ngame = "racing"\n{lines}')
    with pytest.raises(evolve.InputError, match=r"outside its run|cannot read it"):
        evolve.resume(run, generations=1)
    assert "base64" not in run.config_file.read_text()


def test_a_picture_is_read_from_within_the_run_or_when_the_user_names_it():
    paint_track("private.png")
    run = evolve.train("racing", "a", generations=1, settings=TINY | {"options.max_ticks": 20})
    edit(run.config_file, "^track = .*", 'track = "../private.png"')
    evolve.resume(run, settings={"options.track": "private.png"})
    embedded = run.config()["options"]["track"]
    shutil.copy("private.png", "a/inside.png")
    edit(run.config_file, "^track = .*", 'track = "inside.png"')
    assert evolve.resume(run).config()["options"]["track"] == embedded
    edit_json(run.champion_file, options={"track": str(Path("private.png").absolute())})
    with pytest.raises(evolve.InputError, match="outside its run"):
        evolve.evaluate(run.champion_file)


def test_a_search_reads_only_the_pictures_that_its_own_user_listed(monkeypatch):
    paint_track("private.png")
    choices = {"trials": 1, "generations": 1, "repeat": 1}
    settings = TINY | {"options.max_ticks": 20, "sweep": {"options.track": ["private.png"]}}
    study = evolve.sweep("racing", "s", settings=settings, **choices)
    assert study.summary()["stop_reason"] == "finished"
    become_another_user(monkeypatch)
    with pytest.raises(evolve.InputError, match="outside its run"):
        resume_study(Study("s"))


def test_a_stored_config_cannot_pick_files_to_send_to_a_cluster():
    new("g", True)
    run = create("g.py", "theirs", generations=1, settings={"assets": ["*.py"]})
    edit(run.config_file, r'"\*\.py"', '"**/*"')
    for opening in evolve.resume, lambda run, **hardware: evolve.train(run.config_file, **hardware):
        with pytest.raises(evolve.InputError, match="You have not named them"):
            opening(run, cluster="local")
    trust.require_assets(run.config()["game"], ["*.py"])


def test_a_folder_of_the_users_own_is_not_a_run(run):
    Path("mine/snapshots").mkdir(parents=True)
    Path("mine/snapshots/holiday.npz").touch()
    Path("mine/video.mp4.partial").touch()
    for config in '# my notes\ngame = "xor"\n', run.config_file.read_text():
        Path("mine/config.toml").write_text(config)
        with pytest.raises(evolve.InputError, match=r"is not a run.*evolve train"):
            evolve.resume("mine", generations=1)
        with pytest.raises(evolve.InputError, match="is in use"):
            evolve.train("mine/config.toml", "mine")
        assert Path("mine/config.toml").read_text() == config
    assert sorted(path.name for path in Path("mine").iterdir()) == ["config.toml", "snapshots", "video.mp4.partial"]


def test_resuming_leaves_the_users_files_and_comments_in_a_run(run):
    kept = [run.path / "video.mp4.partial", run.snapshots / "notes.partial"]
    for path in kept:
        path.touch()
    run.config_file.write_text("# 8 worked best\n" + run.config_file.read_text())
    evolve.resume(run)
    assert all(path.exists() for path in kept)
    assert "worked best" in run.config_file.read_text()


def test_a_default_name_replaces_only_an_earlier_plot(run):
    Image.new("RGB", (8, 8), "red").save("theirs.png")
    mine = Path("theirs.png").read_bytes()
    assert [plots.plot([run], None, "generations").name for _ in range(2)] == ["theirs-2.png"] * 2
    assert Path("theirs.png").read_bytes() == mine


@pytest.mark.parametrize("name", ["study.json", "study.backup.json", "seed-1/train.log", "seed-1/snapshots/a.json"])
def test_an_export_replaces_no_file_of_a_study(name):
    evolve.repeat("xor", 1, "s", seed=1, generations=1, settings=TINY)
    with pytest.raises(evolve.InputError, match="belongs to a run"):
        evolve.export("xor", "json", f"s/{name}")


def test_a_search_keeps_a_best_config_that_the_user_has_edited():
    study = evolve.sweep("xor", "s", trials=1, generations=1, repeat=1)
    resume_study(study)
    assert not Path("s/best.toml.earlier").exists()
    study.best_file.write_text("# mine\n" + study.best_file.read_text())
    resume_study(study)
    assert Path("s/best.toml.earlier").read_text().startswith("# mine")
