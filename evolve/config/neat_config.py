"""A neat-python config file as a layer of our settings."""

import os
from pathlib import Path

from evolve.config.schema import FullConfig
from evolve.config.tables import merge
from evolve.config.validation_errors import refuse, validate
from evolve.files import Place, read_text
from evolve.interop.ini_settings import NeatConfig, translate
from evolve.interop.versions import parse_version


def read_neat_config(path: Place, neat_version: str | None = None, to_train: bool = True) -> NeatConfig:
    """A neat-python config whose values are all within our limits. If it is `to_train`, a run can follow them all."""
    config = translate(read_text(Path(path)), os.fspath(path), parse_version(neat_version))
    problems: list[str] = []
    validate(FullConfig, merge({"game": ""}, config.settings), problems)
    faults = []
    for problem in problems:
        key, _, words = problem.partition(": ")
        faults.append(f"{config.origins.get(key, key)}: {words}")
    if to_train:
        faults += config.unsupported
    refuse(faults, f"Bad settings in {path}")
    return config
