import math
from pathlib import Path

import numpy as np
import pytest
from evolve_games import flappy
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from support import stepper_of

import evolve
from evolve.arenas.compiled.compiled_game import OBSERVE, STEP
from evolve.champions.loading import open_game
from evolve.game import ray_segment

SEEDS = np.arange(30)


@given(seed=st.integers(0, 10**6), slack=st.integers(10, 70))
def test_the_bird_dies_exactly_when_its_box_meets_a_pipe_or_an_edge(seed, slack):
    stepper, options = stepper_of("flappy", seed, max_ticks=400), flappy.FlappyOptions()
    state = stepper.state
    while not state.done:
        stepper.do(OBSERVE)
        assert (stepper.inputs[1] + stepper.inputs[2]) * 200 == pytest.approx(options.gap, abs=0.01)
        stepper.outputs[0] = 0.51 if stepper.inputs[2] * 200 < slack else 0.5
        pipes = state.pipes
        stepper.do(STEP)
        assert (state.speed == flappy.FLAP_SPEED) == (stepper.outputs[0] > 0.5)
        left, top, size = flappy.BIRD_X - 17, state.y - 17, 34
        boxes = flappy.pipe_boxes(state, options)
        hit = any(x <= left + size - 1 and left <= x + w and y < top + size and top < y + h for x, y, w, h in boxes)
        assert state.crashed == (hit or top < 0 or top + size > flappy.GROUND) or state.pipes > pipes


def test_success_at_flappy_is_a_thousand_pipes():
    scores = open_game("flappy").play("hug", SEEDS, metrics=True)
    assert scores.success.any()
    assert (scores.metrics["pipes"][scores.success] == 1000).all()


@given(seed=st.integers(0, 10**6), tick=st.integers(1, 600))
def test_a_ray_finds_the_nearest_of_all_the_walls(seed, tick):
    replay = open_game("racing").replay("careful", seed)
    replay.advance(tick)
    state, inputs = replay.queries[0][:2]
    walls = [
        (*a, *b)
        for edge in (state.gates[:, :2], state.gates[:, 2:4])
        for a, b in zip(edge, np.roll(edge, 1, 0), strict=True)
    ]
    for value, angle in zip(inputs, state.heading + np.linspace(-math.pi / 2, math.pi / 2, 5), strict=True):
        nearest = min(ray_segment(state.x, state.y, math.cos(angle), math.sin(angle), *wall) for wall in walls)
        assert value * 150 == pytest.approx(min(nearest, 300), abs=0.1)
    assert ((state.gates[:, :4] > 0) & (state.gates[:, :4] < [1200, 798] * 2)).all()


def test_seeded_tracks_can_be_finished_and_grip_limits_turning():
    scores = open_game("racing").play("careful", np.arange(300), metrics=True)
    assert scores.success.all()
    assert (scores.metrics["laps"] >= 3).all()
    turns = []
    for speed in 4, 15:
        stepper = stepper_of("racing")
        heading, stepper.state.speed, stepper.outputs[1] = stepper.state.heading, speed, 1
        stepper.do(STEP)
        turns.append(math.remainder(stepper.state.heading - heading, math.tau))
    assert turns == pytest.approx([0.11, 0.8 / stepper.state.speed], rel=1e-3)


def paint(path, ground="white", road="black", mark="lime", mode="RGB", gap=False, size=(900, 600)):
    image = Image.new("RGBA", (1800, 1200), ground)
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((150, 150, 1650, 1050), 380, outline=road, width=170)
    if mark:
        pen.ellipse((860, 930, 930, 1000), mark)
    if gap:
        pen.rectangle((800, 0, 850, 500), ground)
    image = image.resize(size, Image.Resampling.LANCZOS)
    (image.convert("RGB").quantize(16) if mode == "P" else image.convert(mode)).save(path, quality=60)
    return path


@pytest.mark.parametrize(
    "style",
    [
        {"path": "a.png"},
        {"path": "a.jpg"},
        {"path": "a.gif", "mode": "P", "size": (300, 200)},
        {"path": "a.png", "ground": (0, 0, 0, 0), "mode": "RGBA"},
        {"path": "a.bmp", "ground": "black", "road": "white", "size": (1920, 1080)},
        {"path": "a.jpg", "ground": "forestgreen", "road": "gray", "mark": "red"},
    ],
)
def test_a_track_from_any_paint_program_can_be_lapped(style):
    arena = open_game("racing", {"options.track": paint(**style)})
    scores = arena.play("careful", SEEDS[:4])
    assert scores.success.all()
    assert ((scores.ticks > 900) & (scores.ticks < 1600)).all()  # three real laps of about 2,300 px


def test_circling_earns_nothing():
    stepper = stepper_of("racing", track=paint("a.png"))
    stepper.outputs[0] = 1
    while not stepper.do(STEP):
        pass
    assert stepper.state.tick > 57  # a whole circle
    assert stepper.state.fitness < 0.03


@pytest.mark.parametrize(("style", "words"), [({"mark": None}, "no start"), ({"gap": True}, "not a closed loop")])
def test_a_picture_that_is_no_track_says_why(style, words):
    with pytest.raises(evolve.InputError, match=f"options.track: .*{words}"):
        open_game("racing", {"options.track": paint("a.png", **style)})


def test_a_run_carries_its_painted_track():
    Path("mine").mkdir()
    paint("mine/a.png")
    Path("mine/c.toml").write_text(
        'game = "racing"\npopulation = 20\nvalidation_episodes = 4\n[options]\ntrack = "a.png"'
    )
    run = evolve.train("mine/c.toml", generations=2)
    Path("mine/a.png").unlink()
    assert evolve.resume(run, generations=3).summary()["generations"] == 3
    assert evolve.evaluate(run.champion_file, episodes=3)["mean"] > 0
