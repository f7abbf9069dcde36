"""What a user types as an option reaches the game as it was meant."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli

import evolve
from evolve.cli.arguments import parse_value

RECORDER = """
import json
import gymnasium
import numpy as np

class Recorder(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, **options):
        with open("given.json", "w") as file:
            json.dump(options, file)

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), 1.0, True, False, {}
"""


@pytest.mark.parametrize(
    "text",
    [
        "e4",
        "x10",
        "b1",
        "o7",
        "0x10",
        "007",
        "level1.png",
        "1#2",
        "2027-01-04",
        "12:30:00",
        "a,b",
        "nan",
        "1.2.3",
        "_1",
    ],
)
def test_text_stays_text(text):
    assert parse_value(text) == text


@given(st.from_regex(r"[a-zA-Z_#/:][ -~]*", fullmatch=True))
def test_whatever_starts_as_a_word_is_text(text):
    assert parse_value(text) == text or text.lower().startswith(("true", "false", "inf"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5", 5),
        ("-5", -5),
        ("1_000", 1000),
        (".5", 0.5),
        ("1e-3", 0.001),
        ("-inf", -math.inf),
        ("True", True),
        ('"5"', "5"),
        ("16, 16", [16, 16]),
        ("[]", []),
        ("[1],[2]", [[1], [2]]),
        ("[relu, tanh]", ["relu", "tanh"]),
        ("{low = 1, high = 2}", {"low": 1, "high": 2}),
    ],
)
def test_values_keep_their_meaning(text, value):
    assert repr(parse_value(text)) == repr(value)


def test_options_are_the_same_when_training_resuming_and_evaluating(caplog):
    Path("recorder.py").write_text(RECORDER)
    Path("mine.toml").write_text('game = "recorder.py"\npopulation = 2\noptions.level = "level1.png"')
    sets = "--set", "options.start=e4", "--set", "options.limit=inf"
    cli("train", "mine.toml", "--run", "a", "--generations", 1, "--workers", 1, *sets)
    for use in lambda: None, lambda: evolve.resume("a", generations=2), lambda: evolve.evaluate("a", episodes=1):
        use()
        assert json.loads(Path("given.json").read_text()) == {"level": "level1.png", "start": "e4", "limit": math.inf}
        Path("given.json").unlink()
    assert "options" not in caplog.text
