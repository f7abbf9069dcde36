"""The versions of neat-python, and which of them can have made a file."""

import re
from enum import Enum
from typing import Any

from evolve.errors import InputError


class Version(Enum):
    """The first of each run of releases that compute and rank genomes alike."""

    V0_92 = "0.92"
    V1_0 = "1.0"
    V1_1 = "1.1"
    V2_1 = "2.1"


def parse_version(text: str | None) -> Version | None:
    """The Version that behaves like a release, such as "1.0.0" or "2.0". No text gives None."""
    if text is None:
        return None
    numbers = re.fullmatch(r"v?([0-2])\.(\d{1,2})(\.\d+)?", str(text))
    if not numbers:
        raise InputError(
            f"--neat-version must be a release of neat-python from 0.92 to 2.1, such as 1.0, not {text!r}."
        )
    release = (int(numbers[1]), int(numbers[2]))
    if release >= (2, 1):
        return Version.V2_1
    if release >= (1, 1):
        return Version.V1_1
    return Version.V1_0 if release == (1, 0) else Version.V0_92


def version_of_config(config: Any) -> Version:
    """The version that made a pickled `neat.Config`, told by the attributes that each release added."""
    if hasattr(config.genome_config, "compatibility_excess_coefficient"):
        return Version.V2_1
    if hasattr(config, "seed"):
        return Version.V1_1
    return Version.V1_0 if hasattr(config.genome_config, "innovation_tracker") else Version.V0_92


def versions_of_genome(genome: Any) -> list[Version]:
    """The versions that can have made a genome. Links gained innovation numbers in 1.0, and nodes a constant in 2.0."""
    if any(hasattr(node, "time_constant") for node in genome.nodes.values()):
        return [Version.V1_1, Version.V2_1]
    if any(hasattr(link, "innovation") for link in genome.connections.values()):
        return [Version.V1_0, Version.V1_1]
    return [Version.V0_92] if genome.connections else [Version.V0_92, Version.V1_0, Version.V1_1]
