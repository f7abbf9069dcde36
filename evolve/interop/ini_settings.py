"""What each key of a neat-python config means in our settings."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from evolve.errors import InputError, suggest
from evolve.interop.graph import THEIR_ACTIVATIONS
from evolve.interop.importing import Shape
from evolve.interop.ini_keys import KEYS_OF_2_1, ini_text
from evolve.interop.ini_reader import ParsedConfig, parse_config
from evolve.interop.versions import Version
from evolve.network.kinds import AGGREGATIONS
from evolve.settings import MAX_INPUTS, MAX_NODES

GENE_ATTRIBUTES = ("weight", "bias", "response")
EQUIVALENT_KEYS = {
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
"""For each key of our [neat] table that takes a value as it is, their key."""
ATTRIBUTE_KEYS = {
    "mean": "init_mean", "stdev": "init_stdev", "rate": "mutate_rate", "power": "mutate_power",
    "replace_rate": "replace_rate", "low": "min_value", "high": "max_value",
}  # fmt: skip
EQUIVALENT_KEYS |= {
    f"{name}.{ours}": f"{name}_{theirs}" for name in GENE_ATTRIBUTES for ours, theirs in ATTRIBUTE_KEYS.items()
}
FIXED_SETTINGS = {
    "max_hidden": MAX_NODES, "link_tries": 1, "new_link_scale": 1.0, "delay": "all", "spread": 1.0,
    "output_activation": "same", "map_outputs": False, "crossover": 1.0, "keep_disabled": 0.0, "min_parents": 2,
    "sharing": "fitness", "parsimony": 0.0,
}  # fmt: skip
"""What neat-python does whatever its config says. `keep_disabled` is as in 0.92: the 0.75 of 2.0 slows learning."""
INITIAL_CONNECTIONS = {
    "unconnected": "unconnected", "fs_neat": "one-input", "fs_neat_nohidden": "one-input",
    "fs_neat_hidden": "one-input-all", "full": "layered", "full_nodirect": "layered", "full_direct": "full",
    "partial": "layered", "partial_nodirect": "layered", "partial_direct": "full",
}  # fmt: skip
BOOLEANS = dict.fromkeys(["1", "yes", "true", "on"], True) | dict.fromkeys(["0", "no", "false", "off"], False)
CRITERIA = {"max": "best", "mean": "mean", "min": "worst"}
IS_UNIFORM = {"gaussian": False, "gauss": False, "normal": False, "uniform": True}


class NeatConfig(NamedTuple):
    """A neat-python config, translated."""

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
    """Builds the parts of our settings. Faults and notes are added to `config`, whose values are also tidied."""

    def __init__(self, config: ParsedConfig) -> None:
        self.config = config
        self.values = {key: value for section in config.sections.values() for key, value in section.items()}

    def add_problem(self, key: str, message: str) -> None:
        self.config.problems.append(f"line {self.config.lines.get(key, '?')}: {key}: {message}")

    def look_up(self, key: str, meanings: dict[str, Any], word: str | None = None) -> Any:
        """The meaning of a key's value, or of one `word` in it. A bad one is reported, and any meaning stands in."""
        if word is None:
            word = self.values[key].lower()
        if word in meanings:
            return meanings[word]
        is_function = key.startswith(("activation", "aggregation"))
        cause = "is a custom function, and only neat-python's own are compiled" if is_function else "is not a choice"
        self.add_problem(key, f"{word!r} {cause}. {suggest(word, meanings)}")
        return next(iter(meanings.values()))

    def functions(self, kind: str, known: dict[str, Any]) -> dict[str, Any]:
        """The default and the options for a node's "activation" or "aggregation"."""
        default_word = self.values[f"{kind}_default"].lower()
        words = self.values[f"{kind}_options"].lower().replace(",", " ").split()
        default = self.look_up(f"{kind}_default", known | {"random": "random", "none": "random"})
        options = [self.look_up(f"{kind}_options", known, word) for word in words]
        if default != "random" and default not in options:
            words.append(default_word)
        genome = self.config.sections["DefaultGenome"]
        genome[f"{kind}_default"] = default_word
        genome[f"{kind}_options"] = " ".join(words)
        return {kind: default, f"{kind}s": options}

    def initial_connection(self) -> dict[str, Any]:
        form, *rest = self.values["initial_connection"].lower().split() or [""]
        start = self.look_up("initial_connection", INITIAL_CONNECTIONS, form)
        share = 1.0
        tidy_text = form
        if form.startswith("partial"):
            try:
                (share,) = map(float, rest)
            except ValueError:
                self.add_problem("initial_connection", f"{form} needs a fraction, as in: {form} 0.5")
            tidy_text = f"{form} {share}"
        self.config.sections["DefaultGenome"]["initial_connection"] = tidy_text
        return {"start": start, "start_share": share}

    def neat_table(self) -> dict[str, Any]:
        values = self.values
        table: dict[str, Any] = dict(FIXED_SETTINGS)
        for ours, theirs in EQUIVALENT_KEYS.items():
            is_probability = ours.endswith(("rate", "_node", "_link"))
            table[ours] = min(values[theirs], 1.0) if is_probability else values[theirs]
        table |= self.initial_connection()
        table |= self.functions("activation", THEIR_ACTIVATIONS)
        table |= self.functions("aggregation", {name: name for name in AGGREGATIONS})
        for name in GENE_ATTRIBUTES:
            table[f"{name}.uniform"] = self.look_up(f"{name}_init_type", IS_UNIFORM)
        table["species"] = self.species_target()
        table["surer"] = self.look_up("structural_mutation_surer", BOOLEANS | {"default": table["single_change"]})
        table["start_enabled"] = float(self.look_up("enabled_default", BOOLEANS | {"random": 0.5, "none": 0.5}))
        # Their mutation of `enabled` tosses a coin, so only half of them change it.
        table["enable_rate"] = min(1, values["enabled_mutate_rate"] + values["enabled_rate_to_true_add"]) / 2
        table["disable_rate"] = min(1, values["enabled_mutate_rate"] + values["enabled_rate_to_false_add"]) / 2
        return table

    def stop_table(self) -> dict[str, Any]:
        values = self.values
        if not values["reset_on_extinction"]:
            self.config.notes.append(
                "reset_on_extinction = False is not honoured: a run keeps its champion and starts afresh."
            )
        if values["no_fitness_termination"] or values["fitness_threshold"] == math.inf:
            return {}
        return {"fitness": values["fitness_threshold"], "fitness_of": self.look_up("fitness_criterion", CRITERIA)}

    def species_target(self) -> int:
        """The `target_num_species` of 2.1, or 0 for a fixed threshold."""
        newer = self.config.keys_of_2_1
        text = newer.get("target_num_species", "none").lower()
        if text == "none":
            return 0
        if not text.isdecimal() or int(text) < 1:
            self.add_problem("target_num_species", "it must be none, or a whole number from 1.")
            return 0
        unused = [key for key in newer if key.startswith("threshold_")]
        if unused:
            self.config.notes.append(f"The threshold adapts by our own rule, which does not use {', '.join(unused)}.")
        return int(text)

    def unsupported(self, version: Version | None) -> list[str]:
        """The settings of 2.1 that the breeder cannot follow."""
        lines = self.config.lines
        problems = []
        for key, value in self.config.keys_of_2_1.items():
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
            self.config.notes.append(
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
        config = parse_config(text)
    except InputError as error:
        raise InputError(f"{name} cannot be used as a neat-python config: {error}") from None
    translator = _Translator(config)
    values = translator.values
    recurrent = not values["feed_forward"]
    settings = {
        "algorithm": "neat",
        "population": values["pop_size"],
        "network": {"recurrent": recurrent},
        "neat": translator.neat_table(),
        "stop": translator.stop_table(),
    }
    if "seed" in values:
        settings["seed"] = values["seed"]
    for key, limit in ("num_inputs", MAX_INPUTS), ("num_outputs", MAX_NODES):
        if not 1 <= values[key] <= limit:
            translator.add_problem(key, f"there must be at least one, and at most {limit:,}.")
    if config.problems:
        raise InputError("\n  ".join([f"Bad settings in {name}:", *config.problems]))
    if version is None and config.keys_of_2_1:
        version = Version.V2_1
    unsupported = translator.unsupported(version)
    return NeatConfig(
        settings=settings,
        shape=Shape(values["num_inputs"], values["num_outputs"], recurrent),
        notes=config.notes,
        text=ini_text(config.sections),
        origins=_origins(config.lines),
        criterion=values["fitness_criterion"].lower(),
        version=version,
        unsupported=unsupported,
    )


def _origins(lines: dict[str, int]) -> dict[str, str]:
    """Where each of our settings comes from, so that a message about it can point into the user's file."""
    their_keys = {f"neat.{ours}": theirs for ours, theirs in EQUIVALENT_KEYS.items()}
    their_keys["population"] = "pop_size"
    their_keys["neat.start_share"] = "initial_connection"
    their_keys["neat.species"] = "target_num_species"
    return {ours: f"line {lines[theirs]}: {theirs}" for ours, theirs in their_keys.items() if theirs in lines}
