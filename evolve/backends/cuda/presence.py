"""Whether a GPU can be used, and if not, what to do about it."""

from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from evolve.errors import EvolveError


def require_gpu() -> None:
    """Raise a one-line message unless kernels can run, on a GPU or in numba's simulator."""
    if find_spec("numba_cuda") is None:
        raise EvolveError('--device cuda needs the cuda extra. In Evolve\'s checkout, run: pip install ".[cuda]"')
    if not hasattr(np, "row_stack") and version("numba-cuda").startswith("0.30."):
        raise EvolveError(f'numba-cuda 0.30 cannot compile with NumPy {np.__version__}. Run: pip install "numpy<2.5"')
    from numba import cuda

    if not cuda.is_available():
        cause = " ".join(str(cuda.cuda_error() or "none was found").split())
        raise EvolveError(
            f"No NVIDIA GPU can be used ({cause:.80}). Install a driver under which nvidia-smi lists one, or leave "
            "out --device."
        )
