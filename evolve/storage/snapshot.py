"""`snapshots/*.npz`: whole states of a run, as arrays and JSON. Nothing in one is ever run."""

import json
import zipfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from evolve.errors import DamagedError, log
from evolve.files import parse_object, refuse_newer, replacing
from evolve.network.networks import Networks
from evolve.network.serialisation import from_bytes, to_bytes
from evolve.storage.json_checks import conforms
from evolve.storage.migration import migrate
from evolve.storage.run import SNAPSHOT_NAME

SNAPSHOT_FORMAT = 2
KEPT_SNAPSHOTS = 3

Arrays = dict[str, NDArray[Any]]


class Notes(TypedDict):
    """The part of a snapshot that is JSON."""

    summary: dict[str, Any]
    config: dict[str, Any]
    counters: dict[str, Any]
    champion: str | None
    """The text of a champion file."""
    validation: dict[str, Any]
    ports: list[list[Any]]
    """The name of each input and output, and its range if that is known."""
    rules: str | None
    """The fingerprint of the game's rules, or None if it was taken in a way that cannot be compared with today's."""
    environment: dict[str, str]


class Snapshot(NamedTuple):
    path: Path
    notes: Notes
    arrays: Arrays

    def group(self, prefix: str) -> Arrays:
        """The arrays named `prefix.NAME`, by NAME."""
        return {key.partition(".")[2]: array for key, array in self.arrays.items() if key.startswith(f"{prefix}.")}

    def history(self) -> bytes:
        """The content of the history's file when the snapshot was taken."""
        return self.arrays["history"].tobytes()


def as_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def write_archive(path: Path, notes: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write a file that `read_archive` reads."""
    text = json.dumps({"format": SNAPSHOT_FORMAT, "arrays": list(arrays), **notes})
    with replacing(path) as file:
        np.savez(file, notes=as_array(text.encode()), **arrays)


def write_snapshot(folder: Path, generation: int, notes: Notes, arrays: Mapping[str, Any]) -> None:
    """Write one, and only then delete the oldest."""
    folder.mkdir(exist_ok=True)
    write_archive(folder / f"{generation:012d}.npz", notes, arrays)
    for path in sorted(folder.glob(SNAPSHOT_NAME))[:-KEPT_SNAPSHOTS]:
        with suppress(PermissionError):  # on Windows, while a viewer reads it; the next snapshot tries again
            path.unlink()


def read_archive(path: Path, wanted: Collection[str] | None = None) -> tuple[dict[str, Any], Arrays]:
    """Read the notes, and the `wanted` groups of arrays or all of them. Every byte read is checked."""
    try:
        with zipfile.ZipFile(path) as archive:
            notes = parse_object(_member(archive, "notes").tobytes())
            names = [name for name in notes["arrays"] if wanted is None or name.partition(".")[0] in wanted]
            arrays = {name: _member(archive, name) for name in names if notes["format"] <= SNAPSHOT_FORMAT}
    except PermissionError:
        raise
    except Exception as error:  # a flipped bit can make zipfile or NumPy raise almost anything
        raise DamagedError(f"The snapshot {path} is damaged ({error}).") from None
    refuse_newer(path, notes.get("format"), SNAPSHOT_FORMAT)
    return notes, arrays


def read_snapshot(path: Path, wanted: Collection[str] | None = None) -> Snapshot:
    """A snapshot of any released format, in today's. Raises DamagedError."""
    notes, arrays = read_archive(path, wanted)
    try:
        migrate(notes, arrays)
        is_whole = conforms(notes, Notes) and "history" in notes["arrays"]
    except (KeyError, TypeError):
        is_whole = False
    if not is_whole:
        raise DamagedError(f"The snapshot {path} is damaged (a part of it is missing).")
    return Snapshot(path, cast(Notes, notes), arrays)


def _member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    if archive.getinfo(f"{name}.npy").compress_type != zipfile.ZIP_STORED:
        raise ValueError("it is compressed")
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end also tests the member's checksum
            raise ValueError(f"{name} is longer than it should be")
    return array


def first_sound_snapshot(paths: Sequence[Path], wanted: Collection[str]) -> Snapshot | None:
    """The first of these that can be read. Those before it are named, and left where they are."""
    for path in paths:
        try:
            return read_snapshot(path, wanted)
        except DamagedError as error:
            if path.exists():  # else its trainer has just replaced it with a newer one
                log.warning("%s", error)
    return None


def pack_networks(singles: Sequence[Networks]) -> Arrays:
    """Single networks as two arrays."""
    blobs = [to_bytes(single) for single in singles]
    return {"bytes": as_array(b"".join(blobs)), "ends": np.cumsum([len(blob) for blob in blobs], dtype=np.int64)}


def unpack_networks(arrays: Mapping[str, NDArray[Any]]) -> list[Networks]:
    """The networks that `pack_networks` stored."""
    return [from_bytes(part.tobytes()) for part in np.split(arrays["bytes"], arrays["ends"])[:-1]]
