"""Work on a Dask cluster. Only `connection`, and `tasks` inside a worker, import Dask."""
