"""The window, recordings and plots. Nothing here writes to a run.

`watching`, `playing`, `plots` and `menu` each serve one command. They share `window` and `drawing`.
"""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # It would be printed into --json output.
