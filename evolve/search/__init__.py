"""Many runs as one piece of work: repeats, grids and searches for settings."""
