"""Work on a Dask cluster. Only `client`, `connection`, and `tasks` inside a worker, import Dask."""
