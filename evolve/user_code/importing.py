"""Importing a user's Python files, always as they are now and never from stale bytecode."""

import hashlib
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from evolve.errors import InputError
from evolve.user_code.isolation import FileActivity, isolated, replaced
from evolve.user_code.mentions import mentions
from evolve.user_code.sources import Module, Sources, find_sources, is_users, read_module

OUR_FOLDER = str(Path(__file__).parents[1])
SCRIPT = "<script>"
"""Stands for a game's own file among its modules."""


class _StartsTraining(BaseException):
    """A script with no `__main__` guard has got as far as its own call of `Population.run`."""


def own_traceback(error: BaseException) -> str:
    """The traceback of `error`, from where it enters the user's code, and without the insides of `Options`."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(OUR_FOLDER):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    report.stack[:] = [frame for frame in report.stack if not _is_plumbing(frame.filename)]
    text = "".join(report.format()).rstrip()
    if isinstance(error, SystemExit):
        return f'{text}\nThe code ends the program here. Move that under `if __name__ == "__main__":`, or take it out.'
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return f"{text}\nThe code waits for the keyboard here, and a game in training has none."
    return text


def _is_plumbing(file: str) -> bool:
    """Whether a traceback's frame in `file` would only distract the user."""
    if {"pydantic", "importlib"} & set(Path(file).parts) or file.startswith("<frozen importlib"):
        return True
    return Path(file) == Path(__file__).with_name("isolation.py")


def read_script(path: Path) -> bytes:
    """The text of a game's file. Raises InputError if it cannot be read."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. If it has moved, name it with --game.") from None


class _Loader(SourceFileLoader):
    """Compiles the source that it is given. Bytecode on disk can be stale, as Python checks only a size and a time."""

    def __init__(self, name: str, module: Module) -> None:
        super().__init__(name, str(module.path))
        self._source = module.source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)


class SourceFinder:
    """Imports the user's modules from the texts in `sources`, and looks in the game's folder before the user's others.

    A worker keeps one for life, so it plays the code that the trainer saw, whatever has been edited since.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.imported: dict[str, Module] = {}

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if path is None and (spec is None or is_users(name, spec.origin)):
            beside = PathFinder.find_spec(name, [str(self._sources.folder)])
            if beside and beside.origin:
                spec = beside
        if spec is None or not isinstance(spec.loader, SourceFileLoader) or not is_users(name, spec.origin):
            return None
        file = Path(spec.loader.path)
        module = self._sources.modules.get(name)
        if module is None or module.path != file:
            module = Module(file, file.read_bytes())
        _stop_at_training(module.source)
        spec.loader = _Loader(name, module)
        self.imported[name] = module
        return spec


_running_scripts: list[ExitStack] = []
"""For each script that is being imported, what must be undone when it ends."""


def _stop_at_training(source: bytes) -> None:
    """If a script is being imported and `source` may use neat-python, make `Population.run` end that import."""

    def stop(*arguments: object, **keywords: object) -> None:
        raise _StartsTraining

    if not _running_scripts:
        return
    if "neat" in sys.modules or any(name.partition(".")[0] == "neat" for name in mentions(source).modules):
        import neat

        _running_scripts[-1].enter_context(replaced(neat.Population, "run", stop))


@contextmanager
def _as_import(name: object) -> Iterator[None]:
    """Run the top level of a user's file, with no command line. Any way in which it fails is bad input."""
    try:
        with ExitStack() as stack, replaced(sys, "argv", [str(name)]):
            _running_scripts.append(stack)
            stack.callback(_running_scripts.pop)
            yield
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} cannot be imported:\n{own_traceback(error)}") from None


def _add_to_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def run_script(path: Path, source: bytes) -> ModuleType:
    """Run `source` as a module. Its name holds a hash, so that compiled code of two versions cannot be confused."""
    digest = hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]
    module = ModuleType(f"evolve_script_{digest}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    _add_to_path(path.parent)
    with _as_import(path), suppress(_StartsTraining):
        _stop_at_training(source)
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def running(sources: Sources, folder: Path | None) -> Iterator[FileActivity]:
    """Run a game's code in this process: isolated, in `folder`, and with its modules as `sources` has them."""
    finder = SourceFinder(sources)
    finder.install()
    try:
        with isolated(folder) as activity:
            yield activity
            activity.modules = {name: module.path for name, module in finder.imported.items()}
    finally:
        sys.meta_path.remove(finder)
        _imported_here.update(finder.imported)


class Imported(NamedTuple):
    """A user's file or module that has been run."""

    module: ModuleType
    sources: Sources
    activity: FileActivity

    @property
    def script(self) -> Module:
        """The file that was run. Only `import_script` gives one."""
        return self.sources.modules[SCRIPT]


_import_cache: dict[object, Imported] = {}
_imported_here: dict[str, Module] = {}
"""The user's modules that games have put into `sys.modules`."""


def import_script(path: Path) -> Imported:
    """Run a file, isolated. It runs again only once it, or something that it reads, has changed."""
    source = read_script(path)
    scripts = {SCRIPT: Module(path, source)}
    return _cached_import(
        path,
        lambda activity: find_sources(path.parent, scripts, activity),
        lambda: run_script(path, source),
    )


def import_module(name: str) -> Imported:
    """Like `import_script`, for a module that is installed or lies in the working folder."""
    folder = Path.cwd()

    def run() -> ModuleType:
        _add_to_path(folder)
        with _as_import(name), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            try:
                return importlib.import_module(name)
            except _StartsTraining:
                raise ImportError('It starts training. Move that under `if __name__ == "__main__":`.') from None

    return _cached_import((folder, name), lambda activity: find_sources(folder, {}, activity, [name]), run)


def _cached_import(key: object, find: Callable[[FileActivity], Sources], run: Callable[[], ModuleType]) -> Imported:
    """Call `run`, unless the last import under `key` still holds. `find` gives the sources as they are now."""
    importlib.invalidate_caches()
    last = _import_cache.get(key)
    sources = find(last.activity if last else FileActivity())
    edited = any(read_module(module.path) != module for module in _imported_here.values())
    if last and last.sources == sources and not edited:
        return last
    _forget_modules(sources)
    _import_cache.clear()  # The other games' modules have just been forgotten.
    with running(sources, sources.folder) as activity:
        module = run()
    _import_cache[key] = Imported(module, find(activity), activity)
    return _import_cache[key]


def _forget_modules(sources: Sources) -> None:
    """Make the next import read the game's modules again, and not take another game's of the same name."""
    packages = {name.partition(".")[0] for name in {*sources.modules, *_imported_here}}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in packages:
            file = getattr(module, "__file__", None)
            if file is None or (is_users(name, file) and file.endswith(".py")):
                del sys.modules[name]
    _imported_here.clear()
