"""The window, recordings and plots. Nothing here writes to a run."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would be printed into --json output
