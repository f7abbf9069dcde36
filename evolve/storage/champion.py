"""A champion: one network, the game that it plays, and how it scored."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import Field, ValidationError

from evolve.errors import DamagedError, InputError
from evolve.files import (
    FORMAT,
    MAX_CHAMPION_BYTES,
    Place,
    parse_object,
    read_text,
    refuse_newer,
    verify_checksum,
    with_checksum,
    write_text,
)
from evolve.network.networks import Networks
from evolve.network.serialisation import from_bytes, from_json, to_json
from evolve.network.single_policy import Policy
from evolve.settings import Settings
from evolve.storage.history import Best
from evolve.storage.summary import ChampionFigures


class ChampionInfo(Settings):
    """Where a network comes from, and its scores. An imported network has none."""

    game: str | None = None
    rules: int = 1
    """The game's rules version."""
    options: dict[str, Any] = {}
    names: tuple[str, ...] = ()
    """The names of its inputs, and then those of its outputs."""
    generation: int = Field(0, ge=0, lt=2**63)
    genome: int | None = None
    """Its index in that generation, or None for the centre of an `es` or `cma` search."""
    species: int = 1
    fitness: float | None = None
    """Its mean score on `seeds`, that generation's training seeds."""
    seeds: tuple[Annotated[int, Field(ge=0, lt=2**63)], ...] = ()
    scores: tuple[float | None, ...] = ()
    """Its score on each of them."""
    validation: float | None = None
    """Its mean score on fresh seeds, which played no part in choosing it."""
    success_rate: float | None = None
    validation_episodes: int = 0
    """How many such seeds it has played."""
    solved: bool = False
    metrics: dict[str, float] = {}
    """Figures from the game's own test."""


class Champion:
    """A trained network that can be used on its own. `evolve.load` returns one.

    Attributes:
        info: The game that it plays, the generation that it comes from, and its scores.

    Example:
        >>> champion = evolve.load("cartpole")
        >>> champion.reset()
        >>> left, right = champion.activate([0.0, 0.0, 0.1, 0.0])
    """

    def __init__(self, network: Networks, info: ChampionInfo) -> None:
        self.network = network
        self.info = info

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self.network)

    def activate(self, inputs: Sequence[float]) -> list[float]:
        """Compute the outputs for one observation. A recurrent network remembers it until `reset`.

        Args:
            inputs: One number for each of the game's inputs, in the game's own units.

        Returns:
            One number for each output, within its range if it has one.

        Raises:
            InputError: There are too many or too few inputs.
        """
        if len(inputs) != self.network.inputs:
            raise InputError(f"This network takes {self.network.inputs} inputs, not {len(inputs)}.")
        return [float(value) for value in self._policy.activate(inputs)]

    def reset(self) -> None:
        """Clear a recurrent network's memory. Call this before each episode."""
        self._policy.reset()

    def to_neat(self) -> tuple[Any, Any]:
        """Make a live neat-python genome that computes the same outputs.

        Returns:
            The genome, and a `neat.Config` for it.

        Raises:
            InputError: The network is recurrent in a way that neat-python's networks cannot be.
        """
        from evolve.interop.graph import from_networks
        from evolve.interop.objects import to_config, to_genome

        recurrent = from_networks(self.network).recurrent
        return to_genome(self.network, recurrent), to_config(self.network, recurrent)

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Of two champions that were scored alike, the better has the higher rank."""
        info = self.info
        mean = -float("inf") if info.validation is None else info.validation
        return info.solved, info.success_rate or 0.0, mean

    def figures(self) -> ChampionFigures:
        """What a run's summary says of its champion."""
        return cast(ChampionFigures, self.info.model_dump(include=set(ChampionFigures.__annotations__)))

    def to_json(self) -> str:
        """The text of its champion file, with one entry to a line."""
        body = with_checksum({"format": FORMAT, **self.info.model_dump(), "network": to_json(self.network)})
        entries = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in body.items()]
        return "{\n" + ",\n".join(entries) + "\n}\n"

    def save(self, path: Place) -> None:
        """Write a champion file, which `evolve.load` and every command can read."""
        write_text(Path(path), self.to_json())

    @classmethod
    def from_json(cls, text: str, origin: Path) -> "Champion":
        """Parse a champion file's text. Raises DamagedError, which names `origin`."""
        try:
            body = parse_object(text)
            if not {"format", "network"} <= body.keys():
                raise DamagedError("it has no format or no network")
            verify_checksum(body)
            refuse_newer(origin, body.pop("format"))
            return cls(from_json(body.pop("network")), ChampionInfo.model_validate(body))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except DamagedError as error:
            cause = str(error)
        raise DamagedError(f"{origin} is damaged, or is not a champion: {cause}.")

    @classmethod
    def load(cls, path: Path) -> "Champion":
        return cls.from_json(read_text(path, MAX_CHAMPION_BYTES), path)

    @classmethod
    def from_best(cls, best: Best, latest: ChampionInfo) -> "Champion":
        """A network from a run's history. What the history does not say of its game comes from `latest`."""
        try:
            scores = [
                score if score is not None and math.isfinite(score) else None for score in json.loads(best.scores)
            ]
            info = ChampionInfo(
                game=latest.game,
                rules=latest.rules,
                names=latest.names,
                options=parse_object(best.options),
                generation=best.generation,
                genome=best.genome,
                species=best.species,
                fitness=best.fitness,
                seeds=tuple(range(best.first_seed, best.first_seed + len(scores))),
                scores=tuple(scores),
            )
            return cls(from_bytes(best.network), info)
        except (ValueError, TypeError, RecursionError) as error:
            raise DamagedError(f"The network of generation {best.generation} is damaged ({error}).") from None
