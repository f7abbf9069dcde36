"""Games that are compiled by numba, and played 32 episodes at a time in lock-step."""
