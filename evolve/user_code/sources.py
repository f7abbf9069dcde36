"""The user's own modules and data files that a game is made of, and their fingerprint."""

import glob
import hashlib
import importlib.metadata
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from evolve.user_code.isolation import FileActivity
from evolve.user_code.mentions import mentions, names_something, normalised_source

OUR_PACKAGES = frozenset({"evolve", "evolve_games", "evolve_viewer", "evolve_configs"})
GAME_LIBRARIES = frozenset({"gymnasium", "gym"})
SKIPPED_FOLDERS = frozenset({"__pycache__", "checkpoints", "site-packages"})
FOLDER_MARKERS = ("history.sqlite", "study.json", "pyvenv.cfg")
"""A folder that holds one of these is a run, a study or a virtual environment."""
LARGE_FILE_BYTES = 16 * 2**20
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
"""It is looked up now, because the lookup imports a module and so cannot be made inside our import hook."""


class Module(NamedTuple):
    """A Python file, with its text as it was when it was read."""

    path: Path
    source: bytes


class Sources(NamedTuple):
    """A game's files as they were at one moment. Names are relative, so they are the same wherever it is kept."""

    folder: Path
    modules: dict[str, Module]
    """By their dotted names."""
    data: dict[str, str]
    """A digest of each data file that the modules read and do not write."""
    libraries: frozenset[str]
    """The installed packages that the modules import."""

    def fingerprint(self, packages: Iterable[str] = (), extra: str = "") -> str:
        """A digest of the code apart from comments, the data, the installed versions of `packages`, and `extra`."""
        code = sorted(normalised_source(module.source) for module in self.modules.values())
        installed = {*packages, *(self.libraries & GAME_LIBRARIES)} - {*self.modules, *sys.stdlib_module_names}
        versions = [(package, _version(package)) for package in sorted(installed)]
        known_versions = [(package, version) for package, version in versions if version]
        parts = (code, sorted(self.data.items()), known_versions, extra)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def find_sources(
    folder: Path, roots: Mapping[str, Module], activity: FileActivity, names: Iterable[str] = ()
) -> Sources:
    """Follow the imports of the modules in `roots`, and those in `names`, to all of the user's code and its data.

    `activity` adds what the code was seen to import and to read, for names that only exist when it runs.
    """
    seen = {name: read_module(path) for name, path in activity.modules.items()}
    readable = {name: module for name, module in seen.items() if module}
    modules = _follow_imports(folder, {**readable, **roots}, names)
    imported = {name.partition(".")[0] for module in modules.values() for name in mentions(module.source).modules}
    return Sources(
        folder=folder,
        modules=modules,
        data=_data_digests(folder, modules, activity),
        libraries=frozenset(imported - modules.keys()),
    )


def _follow_imports(folder: Path, roots: Mapping[str, Module], names: Iterable[str] = ()) -> dict[str, Module]:
    """The modules in `roots` and in `names`, and all of the user's own that they import, even inside functions."""
    modules = dict(roots)
    pending = list(names)
    for name, root in roots.items():
        pending += _absolute_imports(name, root)
    tried = set()
    while pending:
        wanted = pending.pop()
        if wanted in tried:
            continue
        tried.add(wanted)
        for name, path in _locate(wanted, folder):
            module = None if name in modules else read_module(path)
            if module:
                modules[name] = module
                pending += _absolute_imports(name, module)
    return modules


def is_users(name: str, file: str | None) -> bool:
    """Whether the module `name` in `file` is the user's own, and no part of Python, Evolve or an installed package."""
    if not file or name.partition(".")[0] in OUR_PACKAGES or name in ("__main__", "__mp_main__"):
        return False
    path = Path(file)
    return path.is_absolute() and not any(map(_is_library_folder, path.parents))


def is_own_module(name: str) -> bool:
    """Whether importing `name` from the working folder runs any of the user's own files."""
    return any(_locate(name, Path.cwd()))


@cache
def _is_library_folder(folder: Path) -> bool:
    if folder.name in ("site-packages", "dist-packages") or folder == STANDARD_LIBRARY:
        return True
    return str(folder) in sys.path and any(folder.glob("*.dist-info"))


def read_module(path: Path) -> Module | None:
    """The source file as it is now, or None if it cannot be read."""
    try:
        return Module(path, path.read_bytes())
    except OSError:
        return None


def _absolute_imports(name: str, module: Module) -> Iterator[str]:
    package = name if module.path.stem == "__init__" else name.rpartition(".")[0]
    for wanted in mentions(module.source).modules:
        with suppress(ImportError):
            yield importlib.util.resolve_name(wanted, package)


def _locate(dotted: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """The user's source files that importing `dotted` runs, by module name. Nothing is imported."""
    parts = dotted.split(".")
    places = _search_folders(parts[0], folder)
    for count, part in enumerate(parts, 1):
        if not part.isidentifier():
            return
        files = (file for place in places for file in (place / part / "__init__.py", place / f"{part}.py"))
        found = next(filter(os.path.isfile, files), None)
        if found:
            yield ".".join(parts[:count]), found
        places = [place / part for place in places]


def _search_folders(name: str, folder: Path) -> list[Path]:
    """The folders that may hold the top-level module `name`, if it is the user's own."""
    if not name.isidentifier() or name in sys.stdlib_module_names or not is_users(name, str(folder / name)):
        return []
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(name) or importlib.util.find_spec(name)
        if spec and spec.origin and not is_users(name, spec.origin):
            return []
        places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
        return [folder, *(Path(place).parent for place in places if is_users(name, place))]
    return [folder]


def named_files(root: Path, script: Path, source: bytes) -> set[Path]:
    """The files under `root` that the strings of a source name, from `root` or from the source's own folder."""
    bases = {Path(), Path(glob.escape(str(script.parent.relative_to(root))))}
    patterns = {str(base / pattern) for pattern in filter(names_something, mentions(source).files) for base in bases}
    return {path for pattern in patterns for path in matching_files(root, pattern)}


def matching_files(root: Path, pattern: str) -> Iterator[Path]:
    """The files that a glob pattern names under `root`, with those inside the folders that it names."""
    parts = Path(pattern).parts
    if not parts or Path(pattern).anchor or ".." in parts or "\0" in pattern:
        return
    for whole in pattern, f"{pattern}/**/*":
        for found in glob.glob(whole, root_dir=root, recursive=True):  # noqa: PTH207 (Path.glob refuses some texts)
            if _is_game_file(root, root / found):
                yield root / found


def _is_game_file(root: Path, path: Path) -> bool:
    """Hidden files, links that lead outside `root`, and the files of runs are no part of a game."""
    inner = path.relative_to(root)
    if any(part.startswith(".") or part in SKIPPED_FOLDERS for part in inner.parts):
        return False
    if any((root / parent / marker).exists() for parent in inner.parents[:-1] for marker in FOLDER_MARKERS):
        return False
    return path.is_file() and path.resolve().is_relative_to(root.resolve())


def _data_digests(folder: Path, modules: Mapping[str, Module], activity: FileActivity) -> dict[str, str]:
    """A digest of each file that the modules name or were seen to read, unless they also write it."""
    code = {module.path for module in modules.values()}
    outputs = {pattern for module in modules.values() for pattern in mentions(module.source).outputs}
    spelled_out = {Path(name).name for module in modules.values() for name in mentions(module.source).files}
    written = {Path(os.path.normpath(path)) for path in activity.written}
    read = {Path(os.path.normpath(path)) for path in activity.read}
    digests = {}
    for name, module in modules.items():
        root = folder if module.path.is_relative_to(folder) else _import_root(name, module.path)
        opened = {path for path in read if path.is_relative_to(root) and _is_game_file(root, path)}
        for path in (named_files(root, module.path, module.source) | opened) - code - written:
            inner = path.relative_to(root)
            if not _is_output(inner, outputs, is_named_in_full=path in opened or path.name in spelled_out):
                with suppress(OSError):
                    digests[inner.as_posix()] = _digest(path)
    return digests


def _is_output(path: Path, outputs: set[str], is_named_in_full: bool) -> bool:
    """Whether the code writes a file. A pattern as vague as `*.png` does not cover one that it names in full."""
    patterns = [pattern for pattern in outputs if not (is_named_in_full and pattern.startswith("*."))]
    places = [path, *path.parents[:-1]]
    if path.suffix in (".npy", ".npz"):  # NumPy adds these to the name that it is given.
        places.append(path.with_suffix(""))
    return any(place.match(pattern) for place in places for pattern in patterns)


def _import_root(name: str, path: Path) -> Path:
    """The folder from which the module `name` in `path` is imported."""
    depth = name.count(".")
    if path.stem == "__init__":
        depth += 1
    return path.parents[min(depth, len(path.parents) - 1)]


def _digest(path: Path) -> str:
    status = path.stat()
    if status.st_size > LARGE_FILE_BYTES:
        return _large_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    content = path.read_bytes()
    return hashlib.sha256(normalised_source(content).encode() if path.suffix == ".py" else content).hexdigest()


@lru_cache(maxsize=256)
def _large_digest(path: Path, *version: int) -> str:
    """A large file is read again only when its size or its times have changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _version(package: str) -> str:
    """The version of whatever installed the top-level `package`, or "" if nothing did."""
    if package in OUR_PACKAGES or package.startswith(("evolve_script_", "__")):
        return ""
    with suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    distributions = sorted(set(importlib.metadata.packages_distributions().get(package, [])))
    return " ".join(map(importlib.metadata.version, distributions))
