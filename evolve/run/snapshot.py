"""`snapshots/*.npz`: whole states of a run, as arrays and JSON. Nothing in one is ever run."""

import json
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolve.errors import DamagedError, log
from evolve.network.form import Networks
from evolve.network.storage import from_bytes, to_bytes
from evolve.run.files import FORMAT, refuse_newer, replacing

KEPT_SNAPSHOTS = 3


class Snapshot(NamedTuple):
    path: Path
    notes: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def group(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays named `prefix.NAME`, by NAME."""
        return {key.partition(".")[2]: array for key, array in self.arrays.items() if key.startswith(f"{prefix}.")}


def as_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def snapshot_paths(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob("[0-9]" * 12 + ".npz"), reverse=True)


def write_archive(path: Path, notes: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write a file that `read_snapshot` reads."""
    text = json.dumps({"format": FORMAT, "arrays": list(arrays), **notes})
    with replacing(path) as file:
        np.savez(file, notes=as_array(text.encode()), **arrays)


def write_snapshot(folder: Path, generation: int, notes: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write one, and only then delete the oldest."""
    folder.mkdir(exist_ok=True)
    write_archive(folder / f"{generation:012d}.npz", notes, arrays)
    for path in snapshot_paths(folder)[KEPT_SNAPSHOTS:]:
        with suppress(PermissionError):  # on Windows, while a viewer reads it; the next snapshot tries again
            path.unlink()


def read_snapshot(path: Path, wanted: Collection[str] | None = None) -> Snapshot:
    """Read the notes, and the `wanted` groups of arrays or all of them. Every byte read is checked."""
    try:
        with zipfile.ZipFile(path) as archive:
            notes = json.loads(_member(archive, "notes").tobytes())
            version = notes["format"]
            names = [name for name in notes["arrays"] if wanted is None or name.partition(".")[0] in wanted]
            arrays = {name: _member(archive, name) for name in names if version == FORMAT}
    except PermissionError:
        raise
    except Exception as error:  # a flipped bit can make zipfile or NumPy raise almost anything
        raise DamagedError(f"The snapshot {path} is damaged ({error}).") from None
    refuse_newer(path, version)
    return Snapshot(path, notes, arrays)


def _member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    if archive.getinfo(f"{name}.npy").compress_type != zipfile.ZIP_STORED:
        raise ValueError("it is compressed")
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end also tests the member's checksum
            raise ValueError(f"{name} is longer than it should be")
    return array


def sound_snapshots(folder: Path, wanted: Collection[str]) -> Iterator[Snapshot]:
    """The snapshots that can be read, newest first. The others are named, and left where they are."""
    for path in snapshot_paths(folder):
        try:
            yield read_snapshot(path, wanted)
        except DamagedError as error:
            if path.exists():  # else its trainer has just replaced it with a newer one
                log.warning("%s", error)


def pack_networks(singles: Sequence[Networks]) -> dict[str, NDArray[Any]]:
    """Single networks as two arrays."""
    blobs = [to_bytes(single) for single in singles]
    return {"bytes": as_array(b"".join(blobs)), "ends": np.cumsum([len(blob) for blob in blobs], dtype=np.int64)}


def unpack_networks(arrays: Mapping[str, NDArray[Any]]) -> list[Networks]:
    """The networks that `pack_networks` stored."""
    return [from_bytes(part.tobytes()) for part in np.split(arrays["bytes"], arrays["ends"])[:-1]]
