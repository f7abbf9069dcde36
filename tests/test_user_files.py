"""Which of a user's files a game is made of, and what happens when they change or misbehave."""

import os
import py_compile
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from support import neat_text, wait_for

import evolve
from evolve.champions.loading import open_game
from evolve.cli.authoring import new
from evolve.user_code.importing import import_script

ENV = """
import gymnasium, numpy as np
from pathlib import Path
import prizes
HERE = Path(__file__).parent
LOG = HERE / "log.txt"

def note(file, text):
    with open(file, "a") as stream:
        stream.write(text)

class Game(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self):
        self.hidden = open("".join(reversed("txt.neddih"))).read()

    def reset(self, *, seed=None, options=None):
        self.level = (HERE / "levels" / ("level%d.map" % 1)).read_text() + open("rules.txt").read()
        return np.zeros(1, np.float32), {}

    def step(self, action):
        from parts.late import bonus
        note(LOG, "step")
        np.save("best", [1])
        open(f"{action}.txt", "w").close()
        return np.zeros(1, np.float32), prizes.PRIZE + bonus(), True, False, {}

def play(net):
    open("winner.pkl", "rb")
    np.load("best.npy")

gymnasium.register("Mine-v0", Game)
if __name__ == "__main__":
    import plots
    open("winner.pkl", "wb").write(open("settings.ini").read())
"""
FUNCTION = "import env\ndef eval_genome(genome, config):\n    return env.prizes.PRIZE\n"
FILES = {
    "env.py": ENV,
    "fitness.py": FUNCTION,
    "prizes.py": "PRIZE = 1\n",
    "parts/__init__.py": "",
    "parts/late.py": "from .deep import BONUS\ndef bonus():\n    return BONUS\n",
    "parts/deep.py": "BONUS = 10\n",
    "levels/level1.map": "1",
    "rules.txt": "1",
    "hidden.txt": "1",
    "plots.py": "",
}
NEAT = {"options": {"neat_config": neat_text()}}

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")


@pytest.fixture(autouse=True)
def game_files(own_folders, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name, text in FILES.items():
        write(Path("mine", name), text)
    monkeypatch.chdir("mine")
    yield
    gymnasium.registry.pop("Mine-v0", None)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def edit_unseen(path, old, new_text):
    """An edit that leaves the size and the time, and so the bytecode on disk, looking current."""
    py_compile.compile(path)
    status = Path(path).stat()
    write(path, Path(path).read_text().replace(old, new_text))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def fingerprint(target):
    return open_game(target, NEAT if target == "fitness.py" else {}).fingerprint


def score(arena):
    return arena.play(arena.random_networks(1), np.array([1])).fitness.item()


@pytest.mark.parametrize("target", ["env.py", "gym:env:Mine-v0", "fitness.py"])
def test_the_fingerprint_follows_what_the_rules_read_and_nothing_else(target):
    counted = ["env.py", "prizes.py", "parts/__init__.py", "parts/deep.py", "levels/level1.map", "rules.txt"]
    seen = [fingerprint(target)]
    for name in counted if target == "fitness.py" else [*counted, "hidden.txt"]:
        write(name, FILES[name] + "\nEDITED = 1\n")
        seen.append(fingerprint(target))
    assert len(set(seen)) == len(seen)
    write("prizes.py", '"""A docstring."""\n# A comment.\n' + Path("prizes.py").read_text())
    for name in "log.txt", "best.npy", "winner.pkl", "settings.ini", "plots.py", "a/history.sqlite", "a/config.toml":
        write(name, "x = 1")
    assert fingerprint(target) == seen[-1]
    os.chdir(shutil.copytree(".", "../moved"))
    assert fingerprint(target) == seen[-1]


def test_the_version_of_an_installed_environment_counts(tmp_path, monkeypatch):
    base = "from gymnasium.envs.classic_control import CartPoleEnv\nclass Game(CartPoleEnv): pass\n"
    write(tmp_path / "installed/shop.py", base + "import gymnasium\ngymnasium.register('Mine-v0', 'shop:Game')\n")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    seen = set()
    for version in "1.0", "1.1":
        write(tmp_path / "installed/shop-1.dist-info/METADATA", f"Name: shop\nVersion: {version}\n")
        options = {"options": {"sutton_barto_reward": version == "1.0"}}  # Other options make a new description.
        seen.add(open_game("gym:shop:Mine-v0", options).fingerprint)
    assert len(seen) == 2


@pytest.mark.parametrize("target", ["env.py", "gym:env:Mine-v0"])
def test_an_edit_reaches_the_next_arena_but_no_worker_of_an_open_one(target):
    with open_game(target) as before:
        edit_unseen("prizes.py", "1", "2")
        edit_unseen("parts/deep.py", "10", "20")
        with open_game(target) as after:
            assert (score(before), score(after)) == (11, 22)


def test_a_compiled_games_helper_is_read_again_in_the_same_process():
    new("g")
    text = Path("g.py").read_text().replace("return 1.0", "return prizes.PRIZE")
    write("g.py", text.replace("SIZE, PADDLE_Y =", "import prizes\nSIZE, PADDLE_Y ="))
    before = open_game("g.py").fingerprint
    edit_unseen("prizes.py", "1", "2")
    assert open_game("g.py").fingerprint != before


def test_two_games_keep_their_own_helpers_of_the_same_name():
    other = shutil.copytree(".", "../other")
    write(Path(other, "prizes.py"), "PRIZE = 5\n")
    scripts = [Path(folder, "env.py").resolve() for folder in (".", other, ".")]
    assert [import_script(script).module.prizes.PRIZE for script in scripts] == [1, 5, 1]


ENDINGS = {
    "import sys; sys.exit()": "ends the program",
    "raise SystemExit(0)": "ends the program",
    "import os; os._exit(0)": "ends the program",
    "import argparse; p = argparse.ArgumentParser(); p.add_argument('level'); p.parse_args([])": "ends the program",
    "input('Name?')": "waits for the keyboard",
}


@pytest.mark.parametrize("statement", ENDINGS)
@pytest.mark.parametrize("target", ["env.py", "gym:env:Mine-v0"])
@pytest.mark.parametrize("place", ["import", "constructor"])
def test_code_that_ends_the_program_or_waits_is_bad_input_with_its_line(statement, target, place):
    if place == "import":
        write("prizes.py", statement)
    else:
        write("env.py", ENV.replace("self.hidden =", f"{statement}; self.hidden ="))
    with pytest.raises(evolve.InputError, match=ENDINGS[statement]) as caught:
        open_game(target)
    assert statement in str(caught.value)


@pytest.mark.parametrize(("statement", "words"), [("quit()", "ends the program"), ("input()", "the keyboard")])
def test_a_step_that_ends_the_program_or_waits_fails_with_its_seed(statement, words):
    write("env.py", ENV.replace('note(LOG, "step")', statement))
    with open_game("env.py") as arena, pytest.raises(evolve.EvolveError, match=f"(?s)seed 1:.*{words}"):
        score(arena)


def test_neat_is_imported_only_by_scripts_that_use_it_and_they_stop_at_their_own_run():
    write("trains.py", "import neat\ndef start():\n    neat.Population.run(None, None)\n")
    write("unguarded.py", "import trains\nBEFORE = 1\ntrains.start()\nAFTER = 1\n")
    program = """
import sys
from pathlib import Path
from evolve.user_code.importing import import_script
import_script(Path("prizes.py").resolve())
assert "neat" not in sys.modules
module = import_script(Path("unguarded.py").resolve()).module
assert module.BEFORE and not hasattr(module, "AFTER")
assert sys.modules["neat"].Population.run.__name__ == "run"
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_a_signal_ends_an_import_that_is_stuck_though_the_handler_only_sets_a_flag():
    write("stuck.py", "open('began', 'w').close()\nwhile True:\n    pass\n")
    program = """
import signal
from pathlib import Path
from evolve.user_code.importing import import_script
signal.signal(signal.SIGTERM, lambda *arguments: None)
import_script(Path("stuck.py").resolve())
"""
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            wait_for(Path("began").exists)
            process.terminate()
            assert process.wait(60) == -signal.SIGTERM
        finally:
            process.kill()


def test_the_import_hook_imports_nothing_while_it_runs():
    """sysconfig imports its data when first asked, which would call the hook again half way through."""
    code = """
import sys
from pathlib import Path
from types import SimpleNamespace
from evolve.user_code.importing import SourceFinder
SourceFinder(SimpleNamespace(folder=Path.cwd(), modules={})).install()
before = set(sys.modules)
import colorsys
print(*set(sys.modules) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["colorsys"]
