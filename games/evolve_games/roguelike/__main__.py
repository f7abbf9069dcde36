"""Print a world as text: python -m evolve_games.roguelike SEED [LEVEL]"""

import argparse

import numpy as np

from evolve.game import new_state
from evolve_games.roguelike.world import Quest, as_text, make_world

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seed", type=int, help="any whole number; its last 64 bits count")
parser.add_argument("level", type=int, nargs="?", default=1, choices=range(1, 1001), metavar="level")
arguments = parser.parse_args()
state = new_state(Quest, arguments.seed)
state.levels = arguments.level - 1
with np.errstate(over="ignore"):
    make_world(state)
print(as_text(state))
