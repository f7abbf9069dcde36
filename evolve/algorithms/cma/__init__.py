"""CMA-ES (Hansen 2016, arXiv 1604.00772), restarted with a growing population (Auger and Hansen 2005)."""

from evolve.algorithms.cma.breeder import Cma

ALGORITHM = Cma
