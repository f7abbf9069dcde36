"""Settings, the population manager and the run folder."""
