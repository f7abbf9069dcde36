"""What each key of a neat-python config means in our settings."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from evolve.errors import InputError, suggest
from evolve.interop.graph import THEIR_ACTIVATIONS
from evolve.interop.importing import Shape
from evolve.interop.ini_keys import KEYS_OF_2_1, ini_text
from evolve.interop.ini_reader import Reading, read_sections
from evolve.interop.versions import Version
from evolve.network.kinds import AGGREGATIONS
from evolve.settings import MAX_INPUTS, MAX_NODES

SAME = {
    "start_hidden": "num_hidden",
    "add_node": "node_add_prob",
    "delete_node": "node_delete_prob",
    "add_link": "conn_add_prob",
    "delete_link": "conn_delete_prob",
    "single_change": "single_structural_mutation",
    "activation_rate": "activation_mutate_rate",
    "aggregation_rate": "aggregation_mutate_rate",
    "survival": "survival_threshold",
    "elitism": "elitism",
    "min_species_size": "min_species_size",
    "threshold": "compatibility_threshold",
    "disjoint_cost": "compatibility_disjoint_coefficient",
    "difference_cost": "compatibility_weight_coefficient",
    "stagnation": "max_stagnation",
    "species_fitness": "species_fitness_func",
    "protected_species": "species_elitism",
}
NUMBER_KEYS = {
    "mean": "init_mean", "stdev": "init_stdev", "rate": "mutate_rate", "power": "mutate_power",
    "replace_rate": "replace_rate", "low": "min_value", "high": "max_value",
}  # fmt: skip
SAME |= {
    f"{name}.{ours}": f"{name}_{theirs}"
    for name in ("weight", "bias", "response")
    for ours, theirs in NUMBER_KEYS.items()
}
HABITS = {
    "max_hidden": MAX_NODES, "link_tries": 1, "new_link_scale": 1.0, "delay": "all", "spread": 1.0,
    "output_activation": "same", "map_outputs": False, "crossover": 1.0, "keep_disabled": 0.0, "min_parents": 2,
    "sharing": "fitness", "parsimony": 0.0,
}  # fmt: skip
"""What neat-python does whatever its config says. `keep_disabled` is as in 0.92: the 0.75 of 2.0 slows learning."""
STARTS = {
    "unconnected": "unconnected", "fs_neat": "one-input", "fs_neat_nohidden": "one-input",
    "fs_neat_hidden": "one-input-all", "full": "layered", "full_nodirect": "layered", "full_direct": "full",
    "partial": "layered", "partial_nodirect": "layered", "partial_direct": "full",
}  # fmt: skip
TRUTHS = dict.fromkeys(["1", "yes", "true", "on"], True) | dict.fromkeys(["0", "no", "false", "off"], False)
CRITERIA = {"max": "best", "mean": "mean", "min": "worst"}
DRAWS = {"gaussian": False, "gauss": False, "normal": False, "uniform": True}


class NeatConfig(NamedTuple):
    settings: dict[str, Any]
    """A layer of our config."""
    shape: Shape
    notes: list[str]
    text: str
    """The same config, complete and clean, for neat-python itself."""
    origins: dict[str, str]
    """For some of our keys, the line and the key that they come from."""
    criterion: str
    """Its `fitness_criterion`."""
    version: Version | None
    """The version that it is for, if the user or its keys say."""
    unsupported: list[str]
    """What it asks of neat-python 2.1 that a run cannot do. It can still give a genome's shape."""


class _Translator:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.values = {key: value for keys in reading.sections.values() for key, value in keys.items()}

    def complain(self, key: str, words: str) -> None:
        self.reading.problems.append(f"line {self.reading.lines.get(key, '?')}: {key}: {words}")

    def pick(self, key: str, meanings: dict[str, Any], word: str | None = None) -> Any:
        word = self.values[key].lower() if word is None else word
        if word not in meanings:
            function = key.startswith(("activation", "aggregation"))
            cause = "is a custom function, and only neat-python's own are compiled" if function else "is not a choice"
            self.complain(key, f"{word!r} {cause}. {suggest(word, meanings)}")
        return meanings.get(word, next(iter(meanings.values())))

    def kinds(self, name: str, known: dict[str, Any]) -> dict[str, Any]:
        words = self.values[f"{name}_options"].replace(",", " ").split()
        first = self.pick(f"{name}_default", known | {"random": "random", "none": "random"})
        options = [self.pick(f"{name}_options", known, word.lower()) for word in words]
        genome = self.reading.sections["DefaultGenome"]
        genome[f"{name}_default"] = default = genome[f"{name}_default"].lower()
        genome[f"{name}_options"] = " ".join(words + [default] * (first not in (*options, "random"))).lower()
        return {name: first, f"{name}s": options}

    def start(self) -> dict[str, Any]:
        form, *rest = self.values["initial_connection"].lower().split() or [""]
        start, share = self.pick("initial_connection", STARTS, form), 1.0
        if form.startswith("partial"):
            try:
                (share,) = map(float, rest)
            except ValueError:
                self.complain("initial_connection", f"{form} needs a fraction, as in: {form} 0.5")
        self.reading.sections["DefaultGenome"]["initial_connection"] = form + f" {share}" * form.startswith("partial")
        return {"start": start, "start_share": share}

    def neat(self) -> dict[str, Any]:
        values = self.values
        table: dict[str, Any] = HABITS | {ours: values[theirs] for ours, theirs in SAME.items()} | self.start()
        table |= {key: 1.0 for key, value in table.items() if key.endswith(("rate", "_node", "_link")) and value > 1}
        table |= self.kinds("activation", THEIR_ACTIVATIONS) | self.kinds(
            "aggregation", {name: name for name in AGGREGATIONS}
        )
        table |= {f"{name}.uniform": self.pick(f"{name}_init_type", DRAWS) for name in ("weight", "bias", "response")}
        table["species"] = self.species_target()
        table["surer"] = self.pick("structural_mutation_surer", TRUTHS | {"default": table["single_change"]})
        table["start_enabled"] = float(self.pick("enabled_default", TRUTHS | {"random": 0.5, "none": 0.5}))
        for ours, theirs in ("enable_rate", "true"), ("disable_rate", "false"):  # a mutation there tosses a coin
            table[ours] = min(1, values["enabled_mutate_rate"] + values[f"enabled_rate_to_{theirs}_add"]) / 2
        return table

    def stop(self) -> dict[str, Any]:
        values, notes = self.values, self.reading.notes
        if not values["reset_on_extinction"]:
            notes.append("reset_on_extinction = False is not honoured: a run keeps its champion and starts afresh.")
        if values["no_fitness_termination"] or values["fitness_threshold"] == math.inf:
            return {}
        return {"fitness": values["fitness_threshold"], "fitness_of": self.pick("fitness_criterion", CRITERIA)}

    def species_target(self) -> int:
        """The `target_num_species` of 2.1, or 0 for a fixed threshold."""
        newer = self.reading.newer
        text = newer.get("target_num_species", "none").lower()
        if text == "none":
            return 0
        if not text.isdecimal() or int(text) < 1:
            self.complain("target_num_species", "it must be none, or a whole number from 1.")
            return 0
        if unused := [key for key in newer if key.startswith("threshold_")]:
            self.reading.notes.append(f"The threshold adapts by our own rule, which does not use {', '.join(unused)}.")
        return int(text)

    def unsupported(self, version: Version | None) -> list[str]:
        """The settings of 2.1 that the breeder cannot follow."""
        lines = self.reading.lines
        problems = []
        for key, value in self.reading.newer.items():
            if not key.startswith(("target_", "threshold_")) and not self._breeds_as_before(key, value):
                problems.append(
                    f"line {lines[key]}: {key} is a key of neat-python 2.1, and only {KEYS_OF_2_1[key]} is supported."
                )
        if self.values["fitness_criterion"].lower() != "min":
            return problems
        advice = "To minimise, negate the fitness and its threshold, and use max."
        if version is Version.V2_1:
            problems.append(
                f"line {lines['fitness_criterion']}: fitness_criterion = min minimises in neat-python 2.1, which is "
                f"not supported. {advice}"
            )
        else:
            self.reading.notes.append(
                "fitness_criterion = min stops when the worst genome reaches the threshold, as in neat-python up to "
                f"2.0. It does not minimise, as it would in 2.1. {advice}"
            )
        return problems

    def _breeds_as_before(self, key: str, value: Any) -> bool:
        if key == "compatibility_excess_coefficient":
            with suppress(ValueError):
                return bool(float(value) == self.values["compatibility_disjoint_coefficient"])
        return str(value).lower() == str(KEYS_OF_2_1[key]).lower()


def translate(text: str, name: str, version: Version | None = None) -> NeatConfig:
    """Our settings for a neat-python config. All of its faults are reported at once."""
    try:
        reading = read_sections(text)
    except InputError as error:
        raise InputError(f"{name} cannot be used as a neat-python config: {error}") from None
    translator = _Translator(reading)
    values, recurrent = translator.values, not translator.values["feed_forward"]
    settings = {"algorithm": "neat", "population": values["pop_size"], "network": {"recurrent": recurrent}}
    settings |= {"neat": translator.neat(), "stop": translator.stop()} | (
        {"seed": values["seed"]} if "seed" in values else {}
    )
    for key, limit in ("num_inputs", MAX_INPUTS), ("num_outputs", MAX_NODES):
        if not 1 <= values[key] <= limit:
            translator.complain(key, f"there must be at least one, and at most {limit:,}.")
    if reading.problems:
        raise InputError("\n  ".join([f"Bad settings in {name}:", *reading.problems]))
    sources = {f"neat.{ours}": theirs for ours, theirs in SAME.items()}
    sources |= {
        "population": "pop_size",
        "neat.start_share": "initial_connection",
        "neat.species": "target_num_species",
    }
    origins = {
        ours: f"line {reading.lines[theirs]}: {theirs}" for ours, theirs in sources.items() if theirs in reading.lines
    }
    shape = Shape(values["num_inputs"], values["num_outputs"], recurrent)
    if version is None and reading.newer:
        version = Version.V2_1
    unsupported = translator.unsupported(version)
    criterion = values["fitness_criterion"].lower()
    return NeatConfig(
        settings, shape, reading.notes, ini_text(reading.sections), origins, criterion, version, unsupported
    )
