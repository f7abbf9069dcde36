"""The window, recordings and plots. Nothing here writes to a run."""
