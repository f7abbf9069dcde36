"""Where matches are played: on this machine's threads and processes, on a GPU, or on a cluster."""
