"""Users' own games: compiled files and Gymnasium environments."""

import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from evolve_viewer import watching
from gymnasium.utils.env_checker import check_env
from PIL import Image
from support import FIXTURES, ROOT, cli, cli_json, generations, outcome, start, wait_for

import evolve
import evolve.envs
from evolve.arenas.compiled import inspection
from evolve.champions.loading import arena_for, open_game
from evolve.cli.authoring import new
from evolve.config.presets import preset_names
from evolve.targets import trust

ENV = str(FIXTURES / "odd_env.py")
TINY = {"population": 12, "episodes": 2, "validation_episodes": 4}


def edit(path, old, new_text):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new_text))


def train_env(run, workers=1, generations=4, **options):
    return evolve.train(
        ENV, run, seed=1, generations=generations, workers=workers, settings=TINY | {"options": options}
    )


@pytest.mark.parametrize("name", preset_names())
def test_built_in_games_pass_the_check(name, monkeypatch):
    monkeypatch.setattr(inspection, "FULL_SECONDS", 0.5)
    monkeypatch.setattr("evolve.arenas.arena.TIMED_SECONDS", 0.01)
    result = evolve.check(name)
    assert result["steps_per_second"] > 0
    assert "thesis" in name or not [note for note in result["notes"] if note.startswith("Input")]


@pytest.mark.filterwarnings("ignore:.*(Box|symmetric)")
@pytest.mark.parametrize("name", [name for name in gymnasium.registry if name.startswith("evolve/")])
def test_built_in_games_pass_gymnasiums_checker(name):
    env = gymnasium.make(name, render_mode="rgb_array")
    check_env(env.unwrapped)
    champion = evolve.load(env.spec.kwargs["game"])
    short = {"max_ticks": min(60, champion.info.options["max_ticks"])}
    env = gymnasium.make(name, **short)
    (observation, _), total, done = env.reset(seed=3), 0, False
    while not done:
        outputs = np.float32(champion.activate(observation))
        observation, reward, *endings, _ = env.step(outputs if env.action_space.shape else outputs.argmax())
        total, done = total + reward, any(endings)
    assert total == pytest.approx(
        arena_for(champion, {"options": short}).play(champion.network, np.array([3])).fitness[0, 0]
    )


def test_a_rule_that_raises_stops_the_run_with_its_message_and_the_run_resumes():
    new("late", False)
    edit(
        "late.py",
        "    state.caught += 1\n",
        "    if state.caught == 30:\n        raise ValueError('full')\n    state.caught += 1\n",
    )
    with pytest.raises(evolve.EvolveError, match=r"rules raised ValueError\('full'\)"):
        evolve.train("late.py", "a", seed=1)
    assert evolve.Run("a").summary()["stop_reason"] == "error"
    assert "ValueError('full')" in cli("status", "a").stdout
    edit("late.py", "== 30", "== 3000")
    summary = evolve.resume("a").summary()
    assert (summary["stop_reason"], summary["error"]) == ("solved", None)


@pytest.mark.parametrize("gym", [False, True])
def test_a_new_game_checks_trains_and_records(gym):
    new("my game", gym)
    assert evolve.check("my game.py")["notes"] == []
    run = evolve.train("my game.py", seed=1, settings={"population": 40, "validation_episodes": 10})
    assert run.summary()["stop_reason"] == "solved"
    watching.record(run, watching.Choices(), Path("a.gif"), 5)
    assert Image.open("a.gif").n_frames == 5
    with pytest.raises(evolve.InputError, match="exists"):
        new("my game", gym)


@pytest.mark.parametrize("name", ["dodge.py", "dodge_env.py"])
def test_the_tutorials_games_are_learned(name):
    path = str(ROOT / "examples" / name)
    assert not [note for note in evolve.check(path)["notes"] if "max_ticks" not in note]
    run = evolve.train(path, seed=1, generations=6, settings={"population": 60, "validation_episodes": 10})
    assert evolve.evaluate(run, episodes=20)["mean"] > 2 * run.history()[0].mean


def test_editing_a_game_or_its_helper_takes_effect_and_is_noticed():
    new("g")
    Path("prize.py").write_text("PRIZE = 1.0\n")
    edit("g.py", "return 1.0", "return prize.PRIZE")
    edit("g.py", "SIZE, PADDLE_Y =", "import prize\nSIZE, PADDLE_Y =")
    first = cli_json("train", "g.py", "--run", "a", "--seed", 1, "--generations", 2)["champion"]["validation"]
    Path("prize.py").write_text("PRIZE = 100.0\n")
    resumed = cli("resume", "a", "--generations", 3)
    assert "Changed the game's rules" in resumed.stderr
    assert evolve.Run("a").summary()["champion"]["validation"] == pytest.approx(100 * first, rel=0.1)
    assert first > 0


@pytest.mark.parametrize(
    ("old", "new_text", "words"),
    [
        ("state.ball_y += 9", "state.ball_y += state.sped", "Unknown attribute 'sped'"),
        ("state.ball_y += 9", "state.ball_y += 'fast'", "no compiled form of iadd"),
        ("state.ball_y += 9", "state.ball_y += steer(['left'])", "@rule"),
        ("state.ball_y += 9", "state.ball_y += undefined", "undefined"),
        ("state.ball_y += 9", "state.ball_y += outputs[1]", "out of bounds"),
        ("state.ball_y += 9", "state.ball_y += (", "SyntaxError"),
    ],
)
def test_a_mistake_is_reported_as_its_file_line_and_cause(old, new_text, words):
    new("g")
    edit("g.py", old, new_text)
    line = 1 + next(n for n, text in enumerate(Path("g.py").read_text().splitlines()) if new_text in text)
    with pytest.raises(evolve.InputError) as caught:
        evolve.train("g.py", generations=1)
    assert f'g.py", line {line}' in str(caught.value)
    assert words in str(caught.value)
    assert len(str(caught.value).splitlines()) < 10
    assert not Path("checkpoints").exists()


@pytest.mark.parametrize(
    ("old", "new_text", "words"),
    [
        ("    inputs[1] = (PADDLE_Y - state.ball_y) / SIZE\n", "", "'ball height' is not finite, or observe does not"),
        ("uniform(state, -2.5, 2.5)", "np.random.uniform(-9, 9)", "same seed gives different"),
        ("10, colours.ORANGE", "10", "Drawing fails"),
        ("circle((state.ball_x, state.ball_y), 10,", "line((0, 0), (9, 9),", r"canvas.line needs a list of \(x, y\)"),
        ("circle((state.ball_x, state.ball_y),", "circle(state.ball_x, state.ball_y,", r"\(x, y\) for `centre`"),
        ("@rule\ndef step", "def step", "step must be marked with @rule"),
        ("@rule\ndef observe", "def observe", "observe must be marked with @rule"),
        ("def step(", "def step(state, options, outputs):\n    pass\ndef other(", "step must return the reward"),
        ("    caught: i32", "    caught: i32 = 3", "State.caught has a value.*Set it in reset"),
        ("paddle_speed: float = 9.0", "paddle_speed = 9.0", r"class Settings\(Options\):\npydantic.*paddle_speed"),
    ],
)
def test_check_finds_faults_in_a_compiled_game(old, new_text, words, monkeypatch):
    monkeypatch.setattr(inspection, "FULL_SECONDS", 0.2)
    new("g")
    edit("g.py", old, new_text)
    edit("g.py", "SIZE, PADDLE_Y =", "import numpy as np\nSIZE, PADDLE_Y =")
    with pytest.raises(evolve.InputError, match=words):
        evolve.check("g.py")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fault": "leak"}, "not in globals or on the class"),
        ({"fault": "clock"}, "same seed gives different"),
        ({"fault": "nan"}, "observation is NaN"),
        ({"fault": "limiter"}, "frame limiter"),
        ({"action": "text"}, "must be Discrete"),
        ({"acton": "box"}, "acton"),
    ],
)
def test_check_finds_faults_in_an_environment(options, words):
    with pytest.raises(evolve.InputError, match=words):
        evolve.check(ENV, {"options": options})


@pytest.mark.parametrize(
    ("old", "new_text", "words"),
    [
        ("return self.observe(), {}", "return self.observe()", r"Catch.reset must return \(observation, info\)"),
        (", False, info", ", info", r"Catch.step must return \(observation, reward, terminated, truncated"),
        ("float(caught)", "None", "number as the reward"),
        ("SIZE, (2,))", "SIZE, (3,))", r"observation_space has 3 numbers.*\(2,\)"),
    ],
)
def test_an_environment_that_breaks_the_contract_is_told_how(old, new_text, words):
    new("g", True)
    edit("g.py", old, new_text)
    with pytest.raises(evolve.InputError, match=words):
        evolve.check("g.py")


def test_a_champion_follows_its_game_to_a_new_place():
    new("g")
    choices = {"seed": 1, "settings": {"population": 30}}
    before = evolve.load(evolve.train("g.py", "a", generations=3, **choices)).info
    Path("g.py").rename("moved.py")
    evolve.resume("a", game="moved.py", generations=3)
    assert evolve.load("a").info == before.model_copy(update={"game": str(Path("moved.py").resolve())})
    assert evolve.evaluate("a", episodes=5)["episodes"] == 5


def test_an_export_replaces_an_earlier_one_but_no_game_config_or_source():
    new("g")
    Path("mine.toml").write_text("game = 'xor'")
    evolve.export("xor", format="json", output="champion.json")
    kept = {path: path.read_bytes() for path in map(Path, ["g.py", "mine.toml", "champion.json"])}
    for path in kept:
        with pytest.raises(evolve.InputError, match="Choose another"):
            evolve.export("champion.json", "python", path)
    assert kept == {path: path.read_bytes() for path in kept}
    for game in "xor", "cartpole":
        evolve.export(game, "python", "net.py")
    assert len(runpy.run_path("net.py")["INPUTS"]) == 4


@pytest.mark.parametrize("call", [evolve.train, evolve.check, evolve.evaluate, evolve.load])
def test_an_object_in_place_of_a_name_is_bad_input(call):
    with pytest.raises(evolve.InputError, match="Give a name or a path"):
        call(gymnasium.Env)


@pytest.mark.parametrize("action", ["multi", "binary", "box", "whole"])
def test_every_kind_of_action_stays_in_its_space(action):
    champion = evolve.load(train_env("a", action=action))
    gains = dict(zip(champion.info.names, champion.network.scaling["gain"], strict=True))
    assert (gains["kind 0"], gains["place 1"]) == pytest.approx((1, 1 / 7))
    assert 0.0005 < gains["place 0"] < 0.002  # measured, since its bounds are infinite


def test_one_output_can_drive_a_two_way_choice_and_an_endless_episode_is_cut_off():
    run = train_env("a", one_output=True, fault="endless", max_ticks=20)
    assert (run.champion().network.outputs, run.summary()["steps"]) == (1, 4 * 12 * 2 * 20)


def test_global_randomness_workers_deaths_and_hangs_change_nothing(tmp_path, caplog):
    random.seed(1)
    options, state = {"folder": str(tmp_path), "hang_seconds": 1.5}, random.getstate()
    straight = outcome(train_env("a", 1, 6, **options))
    assert random.getstate() == state
    train_env("b", 2, 2, **options)
    for total, fault in (4, "die"), (6, "hang"):
        Path(f"{fault}-once.fault").touch()
        evolve.resume("b", generations=total, workers=2)
    assert "ended with status 7" in caplog.text
    assert "hung" in caplog.text
    assert outcome("b") == straight


@pytest.mark.parametrize(
    ("fault", "words"), [("raise", r"(?s)seed \d+:.*odd_env.py.*the game's own bug"), ("die", "3 times")]
)
def test_a_game_that_keeps_failing_stops_a_run_that_resumes_after_the_fix(tmp_path, fault, words):
    run = train_env("a", generations=2, folder=str(tmp_path))
    Path(f"{fault}.fault").touch()
    with pytest.raises(evolve.EvolveError, match=words):
        evolve.resume(run, generations=4, workers=1)
    assert (run.summary()["stop_reason"], run.summary()["generations"]) == ("error", 2)
    Path(f"{fault}.fault").unlink()
    assert outcome(evolve.resume(run, workers=1)) == outcome(train_env("b", folder=str(tmp_path)))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_worker_outlives_a_killed_trainer_even_if_it_hangs(tmp_path):
    trainer = start("train", ENV, "--run", "a", "--workers", 2, "--time", "5m", "--set", f"options.folder={tmp_path}")
    wait_for(lambda: generations("a") > 1)
    Path("hang-once.fault").touch()
    wait_for(lambda: not Path("hang-once.fault").exists())
    trainer.kill()
    trainer.wait()
    statuses = [Path(f"/proc/{marker.stem}/status") for marker in tmp_path.glob("*.pid")]
    assert len(statuses) == 3
    wait_for(lambda: not any(path.exists() and "zombie" not in path.read_text() for path in statuses), 30)


def test_a_script_with_no_main_guard_trains_a_class_of_its_own():
    Path("script.py").write_text(
        "import gymnasium, evolve\n"
        "from gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Mine(CartPoleEnv): pass\n"
        "gymnasium.register('Mine-v0', Mine, max_episode_steps=30)\n"
        "print(evolve.train('gym:Mine-v0', generations=2, settings={'population': 8}).summary()['generations'])\n"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stdout == "2\n"


def test_a_registered_environment_is_learned_and_replays_exactly():
    run = evolve.train("gym:CartPole-v1", seed=1, settings={"population": 50, "episodes": 1, "validation_episodes": 8})
    assert (run.summary()["stop_reason"], run.champion().info.options["max_ticks"]) == ("solved", 500)
    show = watching.make_screen(run, watching.Choices()).show
    while not show.finished:
        show.update(1)
    assert show.finished[0]["fitness"] == show.finished[0]["recorded"]
    assert show.state.frame.shape == (400, 600, 3)
    assert evolve.evaluate("gym:CartPole-v1", player="random", episodes=20)["mean"] < 50
    with pytest.raises(evolve.InputError, match="Did you mean"):
        open_game("gym:CartPol-v1")


def test_someone_elses_run_runs_no_code_until_it_is_named(monkeypatch, tmp_path):
    new("g")
    edit("g.py", "SIZE, PADDLE_Y =", "open('ran', 'w').close()\nSIZE, PADDLE_Y =")
    evolve.train("g.py", "a", generations=1)
    Path("ran").unlink()
    monkeypatch.setenv("EVOLVE_DATA", str(tmp_path / "another user"))
    trust._named_now.clear()
    for command in "resume a", "eval a/champion.json", "watch a --record a.gif", "train a/config.toml":
        assert "--game" in cli(*command.split(), status=2).stderr
    cli("plot", "a", "--output", "a.png")
    cli("export", "a", "--format", "python", "--output", "net.py")
    Path("a/config.toml").write_text(re.sub('game = ".*"', 'game = "gym:g:Any-v0"', Path("a/config.toml").read_text()))
    with pytest.raises(evolve.InputError, match="--game"):
        evolve.resume("a")
    assert not Path("ran").exists()
    Path("g.py").rename("moved.py")
    assert cli_json("resume", "a", "--game", "moved.py", "--generations", 2)["generations"] == 2


def test_a_file_with_several_games_needs_a_name():
    Path("two.py").write_text(
        "from evolve_games.xor import GAME as One\nfrom evolve_games.pendulum import GAME as Two\n"
    )
    assert len(open_game("two.py:Two").inputs) == 3
    for target, words in ("two.py", "One, Two"), ("two.py:Tw", "Did you mean 'Two'"), ("none.py", "no file"):
        with pytest.raises(evolve.InputError, match=words):
            open_game(target)
