"""Which files a command may write: one that the user names, or one with a default name."""

from collections.abc import Callable, Sequence
from itertools import count
from os.path import lexists
from pathlib import Path

from evolve.errors import InputError
from evolve.files import Place
from evolve.storage.run import Run
from evolve.storage.study import Study

HAND_WRITTEN = (".py", ".toml")
EXPORT_OPENING = b'"""A network made by Evolve.'


def check_output(path: Path, endings: Sequence[str] = (), inputs: Sequence[Place | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written, or whose present content could not be made again."""
    if endings and path.suffix.lower() not in endings:
        raise InputError(f"{path} must end in {' or '.join(endings)}.")
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}.")
    if _belongs_to_a_run(path.absolute().parent.resolve() / path.name):
        raise InputError(f"{path} belongs to a run. Choose another file.")
    if not path.is_file() or not path.stat().st_size:
        return
    if any(given and Path(given).is_file() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is a file that this command reads. Choose another output.")
    if path.suffix.lower() in HAND_WRITTEN and not path.read_bytes().startswith(EXPORT_OPENING):
        raise InputError(f"{path} exists, and is not an earlier export. Choose another file, or delete it first.")


def _belongs_to_a_run(path: Path) -> bool:
    """Names are compared without case, as Windows and macOS do."""
    for folder in Run(path.parent), Study(path.parent), Run(path.parent.parent):
        own = {str(own).lower() for own in folder.own_paths()}
        if {str(path).lower(), str(path.parent).lower()} & own and folder.exists():
            return True
    return False


def default_output(path: Path, is_ours: Callable[[Path], bool] = lambda path: False) -> Path:
    """`path`, or the first of NAME-2, NAME-3 and so on that is free or holds something that Evolve wrote."""
    names = (path if number == 1 else path.with_stem(f"{path.stem}-{number}") for number in count(1))
    return next(name for name in names if not lexists(name) or is_ours(name))
