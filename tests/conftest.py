import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.pop("DISPLAY", None)
os.environ.pop("WAYLAND_DISPLAY", None)
os.environ["SDL_VIDEODRIVER"] = "dummy"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Each test works in an empty folder, as a user who has trusted nothing."""
    from evolve.targets import trust

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVOLVE_DATA", str(tmp_path / "user-data"))
    monkeypatch.setattr(trust, "_named_now", set())
