"""This machine's threads and worker processes, which every arena uses unless it is given another backend."""
