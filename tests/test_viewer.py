"""The real window, driven by key and mouse events."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import av
import numpy as np
import pygame
import pytest
from evolve_viewer import playing, plots, watching, window
from evolve_viewer.drawing import theme
from evolve_viewer.drawing.particles import Particles
from evolve_viewer.menu import MenuScreen
from evolve_viewer.playing.duel_screen import DuelScreen
from evolve_viewer.plots.comparison import band, group_by_settings
from evolve_viewer.plots.curves import read_curves
from evolve_viewer.watching import Choices
from PIL import Image, ImageGrab
from support import cli, cli_json, create, generations, outcome, start, wait_for

import evolve
from evolve.config.presets import preset_names
from evolve.play.scores import personal_record
from evolve.storage.reader import FolderReader


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = {"population": 60, "validation_episodes": 20, "options.max_ticks": 4000}
    return evolve.train("survive-line-hard", tmp_path_factory.mktemp("run"), seed=2, generations=12, settings=settings)


@pytest.fixture(autouse=True)
def opened():
    window.open_window("test", (1000, 700))
    yield
    pygame.display.quit()


def frame(screen, seconds=0.0):
    window.show_frame(screen, seconds)
    return pygame.surfarray.array3d(pygame.display.get_surface())


def press(screen, *keys, release=True):
    for key in keys:
        for kind in [pygame.KEYDOWN, pygame.KEYUP][: 1 + release]:
            pygame.event.post(pygame.event.Event(kind, key=pygame.key.key_code(key)))
    return frame(screen)


def click(screen, place):
    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=place, button=1))
    return frame(screen)


def test_a_trail_stays_behind_in_the_room_that_was_left():
    particles = Particles()
    for x in 590, 595, 5:
        particles.trail((x, 100), 0.1, leap=200)
        assert set(particles.all["place"][:, 0]) == {590: {590}, 595: {590, 595}, 5: {5}}[x]


def test_every_overlay_key_changes_the_picture_and_changes_it_back(run):
    screen = watching.make_screen(run, Choices())
    for _ in range(20):
        frame(screen, 0.05)
    before = press(screen, "space")
    for key in "vbpnsh":
        assert (press(screen, key) != before)[:, :660].any(), key  # above the hints
        assert (press(screen, key) == before).all(), key
    press(screen, "f12")
    assert Image.open(next(Path().glob("evolve-*.png"))).size == (1000, 700)
    press(screen, "escape")
    assert screen.closed


def test_pause_step_speed_and_seed(run):
    screen = watching.make_screen(run, Choices())
    show = screen.show
    press(screen, "space")
    frame(screen, 0.1)
    assert show.state.tick == 0
    press(screen, ".", ".", ".")
    assert show.state.tick == 3
    press(screen, "space", *["up"] * 9)
    frame(screen, 0.1)
    assert (show.speed, show.state.tick) == (64, pytest.approx(3 + 384, abs=2))
    seed = show.episode_seed
    press(screen, "c", *["down"] * 12)
    assert (show.speed, show.state.tick, show.episode_seed != seed) == (0.25, 0, True)


def test_the_timeline_and_the_story(run):
    screen = watching.make_screen(run, Choices())
    show, crowned = screen.show, [row.generation for row in run.history() if row.new_champion]
    press(screen, "home", "right", "right", "right", "left")
    assert (show.mode, show.player.info.generation) == ("pinned", 2)
    box, plot, scale = screen.timeline.box, screen.timeline.plot, screen.timeline.scale
    click(screen, ((box.x + plot.x + plot.width * 7 / 11) * scale, (box.y + 60) * scale))
    assert show.player.info.generation == 7
    press(screen, "t", "up", "up", "up")
    while show.mode == "story":
        screen.update(0.1)
    told = [episode["generation"] for episode in show.finished]
    assert (told[0], told[-1], told) == (0, crowned[-1], sorted(set(told)))
    assert len(told) > 2


def test_a_kept_champion_is_shown_under_its_own_options():
    changed = evolve.train("cartpole", seed=1, generations=3, settings={"population": 20, "options.max_ticks": 50})
    evolve.resume(changed, generations=6, settings={"options.max_ticks": 80})
    (generation,) = changed.kept_champion_files()
    screen = watching.make_screen(changed, Choices(generation=generation))
    frame(screen, 0.1)
    assert screen.show.arena.options.max_ticks == 50
    press(screen, "end")
    assert screen.show.arena.options.max_ticks == 80


def test_a_replay_ends_on_exactly_the_recorded_score(run):
    show = watching.make_screen(run, Choices()).show
    show.speed = 64
    for row in run.history():
        show.pin(row.generation)
        show.finished.clear()
        while len(show.finished) < 4:
            show.update(0.5)
        assert [episode["fitness"] for episode in show.finished] == [episode["recorded"] for episode in show.finished]
        assert row.new_champion or np.mean([episode["fitness"] for episode in show.finished]) == row.best


def test_it_follows_a_run_from_before_its_first_generation():
    live = create("survive-line-hard", seed=2, generations=1, settings={"population": 60, "validation_episodes": 20})
    screen = watching.make_screen(live, Choices(swarm=True))
    frame(screen)
    shown = []
    for total in 1, 12:
        evolve.resume(live, generations=total)
        screen.show.feed.refresh()
        for _ in range(10):
            frame(screen, 0.1)
        shown.append(screen.show.player.info.generation)
    assert shown == [0, live.champion().info.generation] != [0, 0]
    assert len(screen.show.ghosts.replay.states) == 60


@pytest.mark.parametrize("name", preset_names())
def test_every_game_has_a_champion_that_is_drawn_and_can_be_played(name):
    screen = watching.make_screen(name, Choices())
    screen.overlays.boxes = True
    for size in (640, 400), (300, 500), (1024, 768):
        window.open_window(name, size)
        assert (frame(screen, 0.1) != frame(screen, 1.2)).any()
    game = playing.make_screen(name, name, {})
    if isinstance(game, DuelScreen):
        frame(game)
        click(game, (game.frame.x + game.frame.width * 0.1, game.frame.y + game.frame.height * 0.2))
        assert game.series.duel.placed == 1
        return
    press(game, "left", "space", release=False)
    frame(game, 1.1)
    assert game.match.state.tick > 0


def test_playing_by_hand_saves_a_score_that_eval_shows():
    screen = playing.make_screen("survive-line", "survive-line", {})
    frame(screen, 0.1)
    assert screen.match.state.tick == 0
    press(screen, "right", release=False)
    while not screen.match.state.done:
        frame(screen, 0.1)
    assert screen.match.state.x > 250
    assert not screen.match.rival.states[0].done
    press(screen, "return")
    assert screen.match.state.tick == 0
    assert personal_record("survive-line", screen.arena.option_values)["best"] == screen.scores[0]
    assert cli_json("eval", "survive-line", "--episodes", 2)["person"]["games"] == 1


def test_the_menu():
    keyed, clicked = MenuScreen(), MenuScreen()
    press(keyed, "right", "down", "p")
    frame(clicked)
    click(clicked, clicked.targets[2].center)
    click(clicked, clicked.targets["evolve"].center)
    assert (keyed.choice, clicked.choice) == (("play", preset_names()[4]), ("evolve", preset_names()[2]))


def test_recordings_hold_what_the_window_would_show(run):
    before = {path: path.stat().st_mtime_ns for path in run.path.glob("**/*") if path.name != "lock"}
    screen, surface = watching.make_screen(run, Choices(), interactive=False), pygame.Surface((801, 501))
    for _ in range(12):
        screen.update(1 / 25)
    screen.draw(surface)
    for name in "a.gif", "a.mp4":
        assert watching.record(run, Choices(size="801x501"), Path(name), 12)["frames"] == 12
    gif = Image.open("a.gif")
    gif.seek(11)
    assert (gif.n_frames, gif.info["duration"]) == (12, 40)
    assert np.abs(np.array(gif.convert("RGB"), int) - pygame.surfarray.array3d(surface).swapaxes(0, 1)).mean() < 1.5
    with av.open("a.mp4") as movie:
        assert [(picture.width, picture.height) for picture in movie.decode()] == [(800, 500)] * 12
    assert before == {path: path.stat().st_mtime_ns for path in run.path.glob("**/*") if path.name != "lock"}


def test_with_no_display_watch_points_to_record_and_demo_saves_files(run):
    assert "--record" in cli("watch", run.path, status=1).stderr
    summary = cli_json("demo", "--seed", 3)
    assert summary["stop_reason"] == "solved"
    assert Image.open(summary["run"] + ".gif").n_frames > 100
    assert Image.open(summary["run"] + ".png").width > 1000


@pytest.mark.parametrize(
    ("ending", "magic", "axis"),
    [("png", b"\x89PNG", "generations"), ("svg", b"<?xml", "time"), ("pdf", b"%PDF", "evaluations")],
)
def test_plot_formats(run, ending, magic, axis):
    assert plots.plot([run], Path(f"a.{ending}"), axis).read_bytes().startswith(magic)


def test_runs_that_differ_only_by_seed_become_a_band():
    runs = [
        evolve.train("xor", f"all/{n}", seed=n, generations=5 + n, settings={"population": 20 + n // 3})
        for n in range(4)
    ]
    evolve.resume(runs[3], generations=9, settings={"neat.add_link": 0.5})
    groups = group_by_settings([read_curves(FolderReader(run), "generations") for run in runs])
    assert [(label[:15], len(members)) for label, members in groups.items()] == [
        ("population = 20", 3),
        ("population = 21", 1),
    ]
    assert band(groups[next(iter(groups))], "best").median[0] == np.median([run.history()[0].best for run in runs[:3]])
    assert "median and quartiles of 3 seeds" in plots.plot(["all"], Path("a.svg"), "generations").read_text()
    assert "neat.add_link" in plots.plot([runs[3]], Path("b.svg"), "generations").read_text()


def test_runs_of_one_generation_can_be_seen_in_a_comparison():
    for seed in range(2):
        evolve.train("xor", f"brief/{seed}", seed=seed, generations=1)
    assert list(
        group_by_settings([read_curves(FolderReader(run), "time") for run in evolve.Run.find_all("brief")])
    ) == ["brief"]
    pixels = np.array(Image.open(plots.plot(["brief"], Path("a.png"), "time")).convert("RGB"))
    assert (pixels[len(pixels) * 2 // 3 :] == theme.SERIES[0]).all(axis=2).sum() > 50  # below the legend


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_under_xvfb_the_window_and_the_run_leave_each_other_alone():
    server = subprocess.Popen(
        ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x800x24"], stdout=subprocess.PIPE
    )
    display = f":{int(server.stdout.readline())}"
    env = {key: value for key, value in os.environ.items() if key != "SDL_VIDEODRIVER"} | {"DISPLAY": display}

    def xdotool(*words):
        return subprocess.run(["xdotool", *words], env=env, capture_output=True, text=True, check=False).stdout.strip()

    def screen():
        time.sleep(0.2)
        return np.array(ImageGrab.grab(xdisplay=display), int)

    try:
        trainer = start(
            "train", "pendulum", "--run", "a", "--seed", 1, "--set", "population=20", "--time", "5m", "--watch", env=env
        )
        wait_for(lambda: (screen() > 230).all(axis=2).sum() > 2000)  # the arm is drawn
        found = wait_for(lambda: xdotool("search", "--class", "evolve"))
        viewer = int(xdotool("getwindowpid", found))
        os.kill(viewer, signal.SIGSTOP)
        frozen_at = generations("a")
        wait_for(lambda: generations("a") > frozen_at + 50)
        os.kill(viewer, signal.SIGCONT)
        trainer.terminate()
        assert trainer.wait(60) == 143
        bright = screen().mean()
        xdotool("mousemove", "400", "400", "windowfocus", found, "key", "h")
        wait_for(lambda: screen().mean() < 0.8 * bright)  # help dims the window, which has outlived the trainer
        xdotool("key", "Escape")
        wait_for(lambda: not xdotool("search", "--class", "evolve"))
    finally:
        trainer.kill()
        server.kill()  # the viewer ends with its display
        server.communicate()
    alone = evolve.train("pendulum", seed=1, generations=generations("a"), settings={"population": 20})
    assert outcome("a") == outcome(alone)
