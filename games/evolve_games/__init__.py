"""The built-in games. Each is found through the `evolve.games` entry-point group."""
