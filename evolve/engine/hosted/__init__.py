"""Games in ordinary Python, played in worker processes: Gymnasium environments and fitness functions."""
