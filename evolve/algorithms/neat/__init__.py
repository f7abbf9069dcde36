"""NEAT (Stanley and Miikkulainen 2002), over flat arrays in compiled code."""

from evolve.algorithms.neat.breeder import Neat

ALGORITHM = Neat
