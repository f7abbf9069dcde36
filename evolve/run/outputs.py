"""Which files a command may write when the user names one."""

from collections.abc import Sequence
from pathlib import Path

from evolve.errors import InputError
from evolve.run.files import Place
from evolve.run.folder import Run

HAND_WRITTEN = (".py", ".toml")
EXPORT_OPENING = b'"""A network made by Evolve.'


def check_output(path: Path, endings: Sequence[str] = (), inputs: Sequence[Place | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written, or whose present content could not be made again."""
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(endings)}.")
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    run = Run(path.resolve().parent)
    own = run.config_file, run.champion_file, run.history_file, run.start_file, run.lock_file, run.stop_file
    if (run.exists() and path.resolve() in own) or (run.path.name == "snapshots" and Run(run.path.parent).exists()):
        raise InputError(f"{path} belongs to a run. Choose another file.")
    if not path.is_file() or not path.stat().st_size:
        return
    if any(given and Path(given).is_file() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is a file that this command reads. Choose another output.")
    if path.suffix.lower() in HAND_WRITTEN and not path.read_bytes().startswith(EXPORT_OPENING):
        raise InputError(f"{path} exists, and is not an earlier export. Choose another file, or delete it first.")
