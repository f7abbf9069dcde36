"""Train each preset, store its champion in the package, and print the table of games."""

import argparse

from common import heading, machine, row, trained

import evolve
from evolve.champions.loading import open_game
from evolve.config.presets import preset_names, pretrained
from evolve.wording import amount, duration, figure

SEED = 1_000_000  # No preset was tuned on this seed.
EPISODES = 1000


def scored(name, player=None):
    result = evolve.evaluate(name, player=player, episodes=1 if open_game(name).fixed_start else EPISODES)
    return f"{figure(result['mean'])} ({result['success_rate']:.1%})"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("presets", nargs="*", metavar="PRESET", help="By default, all of them.")
names = parser.parse_args().presets or preset_names()

print(machine(), "\n")
heading("preset", "champion: mean (success)", "baselines", "training time", "steps/s")
for name in names:
    with trained(name, seed=SEED) as run:
        run.champion().save(pretrained(name))
        end = run.summary()
    baselines = ", ".join(f"`{player}` {scored(name, player)}" for player in open_game(name).baselines)
    row(f"`{name}`", scored(name), baselines, duration(end["seconds"]), amount(end["steps_per_second"]))
