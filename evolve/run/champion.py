"""A champion: one network, the game that it plays, and how it scored."""

import json
import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evolve.errors import DamagedError, InputError
from evolve.network.brain import Brain
from evolve.network.form import Networks
from evolve.network.storage import from_json, to_json
from evolve.run.files import FORMAT, MAX_CHAMPION_BYTES, read_text, refuse_newer, write_text
from evolve.settings import Settings

FIGURES = {"generation", "genome", "species", "fitness", "validation", "success_rate", "solved", "metrics"}


class Pedigree(Settings):
    """Where a network comes from, and its scores. An imported network has none."""

    game: str | None = None
    rules: int = 1
    """The game's rules version."""
    options: dict[str, Any] = {}
    names: tuple[str, ...] = ()
    """Of its inputs, and then its outputs."""
    generation: int = 0
    genome: int | None = None
    """Its index in that generation, or None for the centre of an `es` or `cma` search."""
    species: int = 1
    fitness: float | None = None
    """Its mean score on `seeds`, that generation's training courses."""
    seeds: tuple[int, ...] = ()
    scores: tuple[float | None, ...] = ()
    """Its score on each of them."""
    validation: float | None = None
    """Its mean score on the validation seeds."""
    success_rate: float | None = None
    validation_episodes: int = 0
    solved: bool = False
    metrics: dict[str, float] = {}
    """Figures from the game's own test."""


class Champion:
    """A network that can be used on its own: `activate` needs no game."""

    def __init__(self, network: Networks, pedigree: Pedigree) -> None:
        self.network, self.pedigree = network, pedigree

    @cached_property
    def _brain(self) -> Brain:
        return Brain(self.network)

    def activate(self, inputs: Sequence[float]) -> list[float]:
        """The outputs for one observation, in the game's own units."""
        if len(inputs) != self.network.inputs:
            raise InputError(f"This network takes {self.network.inputs} inputs, not {len(inputs)}.")
        return [float(value) for value in self._brain.activate(inputs)]

    def reset(self) -> None:
        """Clear a recurrent network's memory. Call this before each episode."""
        self._brain.reset()

    def to_neat(self) -> tuple[Any, Any]:
        """A live neat-python genome that computes the same outputs, and a config for it."""
        from evolve.exchange.graph import from_networks
        from evolve.exchange.live import to_config, to_genome

        recurrent = from_networks(self.network).recurrent
        return to_genome(self.network, recurrent), to_config(self.network, recurrent)

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Of two champions that were scored alike, the better has the higher rank."""
        pedigree = self.pedigree
        mean = -float("inf") if pedigree.validation is None else pedigree.validation
        return pedigree.solved, pedigree.success_rate or 0.0, mean

    def figures(self) -> dict[str, Any]:
        """What a run's summary says of its champion."""
        return self.pedigree.model_dump(include=FIGURES)

    def to_json(self) -> str:
        body = {"format": FORMAT, **self.pedigree.model_dump(mode="json"), "network": to_json(self.network)}
        entries = (body | {"checksum": _checksum(body)}).items()
        return "{\n" + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries) + "\n}\n"

    def save(self, path: Path) -> None:
        write_text(path, self.to_json())

    @classmethod
    def from_json(cls, text: str, origin: Path) -> "Champion":
        """Parse a champion file's text. Raises DamagedError, which names `origin`."""
        try:
            body = json.loads(text)
            if not isinstance(body, dict) or not {"format", "network"} <= body.keys():
                raise DamagedError("it has no format or no network")
            if "checksum" in body and body.pop("checksum") != _checksum(body):
                raise DamagedError('its checksum is wrong (if you edited it, delete its "checksum" entry)')
            refuse_newer(origin, body.pop("format"))
            return cls(from_json(body.pop("network")), Pedigree.model_validate(body))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (json.JSONDecodeError, DamagedError, RecursionError) as error:
            cause = str(error)
        raise DamagedError(f"{origin} is damaged, or is not a champion: {cause}.")

    @classmethod
    def load(cls, path: Path) -> "Champion":
        return cls.from_json(read_text(path, MAX_CHAMPION_BYTES), path)


def _checksum(body: dict[str, Any]) -> int:
    """Covers the content alone, so that reformatting the file, or a later format's number, does not spoil it."""
    content = json.loads(json.dumps({key: value for key, value in body.items() if key != "format"}), parse_int=float)
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())
