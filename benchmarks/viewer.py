"""The viewer's frame rate, and its cost to training. Usage: viewer.py [frames|cost]...   (needs a display)"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import chosen, create, heading, row, start, trained
from evolve_viewer import watching, window

import evolve

FRAMES = 200
GAMES = ("survive-line-hard", "pendulum", "cartpole", "flappy", "racing", "coop", "battleship", "mouse", "roguelike")


def frames():
    """200 ghosts and every overlay, in a real window of the default size. The loop is not held to 60 a second."""
    window.require_display("Try xvfb-run.")
    heading("game", "ghosts drawn, mean", "frames a second", "slowest 1% of frames, ms")
    for game in GAMES:
        with trained(game, seed=0, time="2s", settings={"population": 200}) as run:
            screen = watching.make_screen(run, watching.Choices(swarm=True))
            screen.overlays.boxes = True
            window.open_window(game)
            window.show_frame(screen, 1 / 60)  # The first frame fills the caches.
            times = []
            alive = []
            for _ in range(FRAMES):
                began = time.perf_counter()
                window.show_frame(screen, 1 / 60)
                times.append(time.perf_counter() - began)
                ghosts = screen.show.ghosts
                alive.append((~ghosts.replay.states.done).sum() if ghosts else 0)
            row(game, f"{np.mean(alive):.0f}", f"{FRAMES / sum(times):.0f}", f"{np.percentile(times, 99) * 1000:.1f}")


def cost():
    """The same generations on one worker, in turn with and without a viewer on the spare core."""
    seconds = {False: [], True: []}
    for watched in [False, True] * 3:
        with tempfile.TemporaryDirectory() as folder:
            run = create("pendulum", Path(folder) / "a", seed=0, generations=1000, algorithm="mutation")
            viewer = start("watch", run.path, "--swarm") if watched else None
            time.sleep(3)
            seconds[watched].append(evolve.resume(run, workers=1).summary()["seconds"])
            if viewer:
                assert viewer.poll() is None
                viewer.kill()
                viewer.wait()
    alone = statistics.median(seconds[False])
    watched = statistics.median(seconds[True])
    print(f"Median seconds alone {alone:.2f}, watched {watched:.2f}: {watched / alone - 1:+.1%}. All: {seconds}")


chosen({"frames": frames, "cost": cost}, sys.argv[1:])
