"""Work on a Dask cluster. Only `connection`, and `errands` inside a worker, import Dask."""
