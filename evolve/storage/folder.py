"""What runs and studies share: a folder that one process at a time writes, and that any other can watch and stop."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evolve.errors import InputError
from evolve.files import Place, name_of
from evolve.storage.locks import LockedError, holding, is_held

HOME = Path("checkpoints")


class Folder(ABC):
    """A run or a study. It may be a stranger's, so its files are inspected before they are read or written."""

    def __init__(self, path: Place) -> None:
        self.path = Path(name_of(path)).absolute()
        self.lock_file = self.path / "lock"
        self.stop_file = self.path / "stop"
        self.log_file = self.path / "train.log"
        self.start_file = self.path / "start.npz"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    @abstractmethod
    def exists(self) -> bool:
        """Whether Evolve made this folder, for this kind of work."""

    @abstractmethod
    def summary(self) -> Mapping[str, Any]:
        """The figures that `evolve status --json` prints."""

    def own_paths(self) -> list[Path]:
        """The files and folders in it that Evolve reads and writes, whether they exist yet or not."""
        return [self.lock_file, self.stop_file, self.log_file, self.start_file]

    def check_readable(self) -> None:
        """Refuse a pipe or a device in the place of one of its files, since reading that might never end."""
        for path in self.own_paths():
            if path.exists() and not (path.is_file() or path.is_dir()):
                raise InputError(f"{path} is not an ordinary file. Delete it, and try again.")

    def check_writable(self) -> None:
        """Refuse a link in the place of one of its files, so that nothing outside the folder is ever written."""
        self.check_readable()
        for path in self.own_paths():
            if path.resolve() != self.path.resolve() / path.relative_to(self.path):
                raise InputError(
                    f"{path} is a link, and Evolve writes nothing outside a run's folder. "
                    "Delete the link, or put a copy of what it leads to in its place."
                )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be this folder's only writer while the block runs."""
        self.check_writable()
        try:
            with holding(self.lock_file):
                yield
        except LockedError:
            raise self._busy() from None

    def refuse_if_running(self) -> None:
        if self.is_running():
            raise self._busy()

    def _busy(self) -> InputError:
        return InputError(f'{self.path} is being trained already. To end that: evolve stop "{self.path}"')

    def is_running(self) -> bool:
        self.check_readable()
        return is_held(self.lock_file)


def present_state(recorded: str, is_running: bool) -> str:
    """The state of a folder, from the one that its trainer last recorded and from its lock."""
    if is_running:
        return "running"
    return "crashed" if recorded == "running" else recorded
