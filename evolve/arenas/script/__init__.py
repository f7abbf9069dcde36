"""neat-python fitness functions, called in worker processes."""
