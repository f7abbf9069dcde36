"""Install a built wheel away from the checkout, and run the main job and the commands in the manual's `sh` blocks.

Usage: newcomer.py [PYTHON]. It needs a display. Training is cut short, and a window is closed after a few seconds.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 300  # seconds
THEIR_FILES = """
import pickle, neat
from evolve.interop.ini_keys import default_sections, ini_text
from evolve.interop.objects import load_config
from my import eval_genomes
sections = default_sections()
sections["DefaultGenome"] |= {"num_inputs": 3, "initial_connection": "full"}
sections["NEAT"] |= {"pop_size": 20, "fitness_threshold": 1e9}
open("config.txt", "w").write(ini_text(sections))
population = neat.Population(load_config(ini_text(sections)))
pickle.dump(population.run(eval_genomes, 2), open("winner.pkl", "wb"))
neat.Checkpointer(1).save_checkpoint(population.config, population.population, population.species, 49)
"""
THEIR_FUNCTION = """
def eval_genomes(genomes, config):
    for _, genome in genomes:
        genome.fitness = len(genome.connections)
"""


def run(*words, windowed=False):
    """The output of a command, which must succeed. If it is `windowed`, it must stay until its window is closed."""
    print("$", shlex.join(map(str, words)), flush=True)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notes:
        process = subprocess.Popen(words, stdout=output, stderr=notes)
        try:
            if windowed or "--watch" in words:
                close_window()
            process.wait(PATIENCE)
        except subprocess.SubprocessError as error:
            print(error)
            process.kill()
        output.seek(0), notes.seek(0)
        if process.wait() != (128 + signal.SIGTERM if windowed else 0):
            sys.exit(f"It ended with status {process.returncode}:\n{notes.read()}")
        return output.read()


def close_window():
    """Wait for a window, let it play, and end its process, which must still be there."""
    search = ["xdotool", "search", "--sync", "--onlyvisible", "--class", "evolve", "sleep", "3", "getwindowpid"]
    os.kill(int(subprocess.check_output(search, timeout=PATIENCE)), signal.SIGTERM)
    time.sleep(1)


def main_job():
    """Start a night's run, kill it, resume it, watch the best genome, and plot the curves."""
    trainer = subprocess.Popen(
        ["evolve", "train", "racing", "--time", "8h", "--run", "nuit d'été"], stderr=subprocess.DEVNULL
    )
    while len(list(Path("nuit d'été/snapshots").glob("*.npz"))) < 3:
        assert trainer.poll() is None
        time.sleep(0.2)
    trainer.kill()
    trainer.wait()
    before = json.loads(run("evolve", "status", "nuit d'été", "--json"))
    after = json.loads(run("evolve", "resume", "nuit d'été", "--time", "3s", "--json"))
    assert before["state"] == "crashed" and after["generations"] > before["generations"]
    run("evolve", "watch", "nuit d'été", "--record", "best.gif", "--frames", "10")
    run("evolve", "plot", "nuit d'été", "--output", "night.png")
    assert min(Path(name).stat().st_size for name in ("best.gif", "night.png")) > 10_000


def manual():
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")):
        blocks = "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
        for line in re.split(r"\n| && ", blocks):
            words = shlex.split(line, comments=True)
            if words[:1] not in (["evolve"], ["python"]):
                continue
            brief = {"train": "1s", "resume": "1s", "sweep": "12s"}.get(words[1])
            words += ["--time", brief] if brief and "--detach" not in words else []
            run(*words, windowed=words[1] in ("watch", "play"))
        for lock in Path("checkpoints").glob("*/lock") if "--detach" in blocks else ():
            run("evolve", "stop", lock.parent)


with tempfile.TemporaryDirectory(prefix="a newcomer ") as home:
    os.chdir(home)
    os.environ |= {"EVOLVE_CACHE": f"{home}/cache", "EVOLVE_DATA": f"{home}/data"}
    os.environ["PATH"] = f"{home}/venv/bin{os.pathsep}{os.environ['PATH']}"
    run(*sys.argv[1:] or [sys.executable], "-m", "venv", "venv")
    run("python", "-m", "pip", "wheel", "-q", "--no-deps", ROOT)
    (wheel,) = Path().glob("*.whl")
    run("python", "-m", "pip", "install", "-q", wheel)
    assert not re.search("cuda|nvidia|optuna|dask", run("python", "-m", "pip", "list"))
    main_job()
    run("python", "-m", "pip", "install", "-q", f"{wheel}[sweep,cluster]")
    shutil.copytree(ROOT / "examples", "examples")
    Path("my.py").write_text(THEIR_FUNCTION)
    run("python", "-c", THEIR_FILES)
    manual()
    print("The main job and the manual's commands work from a wheel.")
