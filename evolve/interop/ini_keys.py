"""The keys of a neat-python config, with the values that stand in for those left out."""

from collections.abc import Mapping
from typing import Any

Sections = dict[str, dict[str, Any]]

REQUIRED = ("pop_size", "num_inputs", "num_outputs")
# neat-python documents a default for keys that end in these, so their absence is not worth a note.
OPTIONAL_ENDINGS = (
    "no_fitness_termination", "single_structural_mutation", "structural_mutation_surer", "_init_type", "_add",
    "species_elitism", "min_species_size",
)  # fmt: skip

KEYS_OF_2_1: dict[str, Any] = {
    "compatibility_excess_coefficient": "auto",
    "compatibility_include_node_genes": True,
    "compatibility_enable_penalty": 1.0,
    "fitness_sharing": "normalized",
    "spawn_method": "smoothed",
    "interspecies_crossover_prob": 0.0,
    "target_num_species": "none",
    "threshold_adjust_rate": 0.1,
    "threshold_min": 0.1,
    "threshold_max": 100.0,
}
"""The keys that neat-python 2.1 added, with the values at which it breeds as 2.0 does."""


def _attribute_keys(
    name: str, mean: float, stdev: float, mutate_rate: float, mutate_power: float, replace_rate: float
) -> dict[str, Any]:
    """The keys for one of a gene's numbers: its weight, its bias or its response."""
    return {
        f"{name}_init_mean": mean,
        f"{name}_init_stdev": stdev,
        f"{name}_init_type": "gaussian",
        f"{name}_mutate_rate": mutate_rate,
        f"{name}_mutate_power": mutate_power,
        f"{name}_replace_rate": replace_rate,
        f"{name}_min_value": -30.0,
        f"{name}_max_value": 30.0,
    }


def default_sections() -> Sections:
    """Every key by its usual section. A default's type is the key's type."""
    genome: dict[str, Any] = {
        "num_inputs": 1,
        "num_outputs": 1,
        "num_hidden": 0,
        "feed_forward": True,
        "initial_connection": "unconnected",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
        "conn_add_prob": 0.5,
        "conn_delete_prob": 0.5,
        "node_add_prob": 0.2,
        "node_delete_prob": 0.2,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "activation_default": "random",
        "activation_options": "sigmoid",
        "activation_mutate_rate": 0.0,
        "aggregation_default": "random",
        "aggregation_options": "sum",
        "aggregation_mutate_rate": 0.0,
        "enabled_default": "true",
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0.0,
        "enabled_rate_to_false_add": 0.0,
        **_attribute_keys("weight", mean=0.0, stdev=1.0, mutate_rate=0.8, mutate_power=0.5, replace_rate=0.1),
        **_attribute_keys("bias", mean=0.0, stdev=1.0, mutate_rate=0.7, mutate_power=0.5, replace_rate=0.1),
        **_attribute_keys("response", mean=1.0, stdev=0.0, mutate_rate=0.0, mutate_power=0.0, replace_rate=0.0),
    }
    return {
        "NEAT": {
            "pop_size": 150,
            "fitness_criterion": "max",
            "fitness_threshold": float("inf"),
            "no_fitness_termination": False,
            "reset_on_extinction": True,
        },
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3.0},
        "DefaultStagnation": {"species_fitness_func": "mean", "max_stagnation": 15, "species_elitism": 0},
        "DefaultReproduction": {"elitism": 0, "survival_threshold": 0.2, "min_species_size": 1},
    }


def ini_text(sections: Mapping[str, Mapping[str, Any]]) -> str:
    """A config that neat-python 2.0 loads."""
    blocks = []
    for name, keys in sections.items():
        lines = [f"{key} = {value}\n" for key, value in keys.items()]
        blocks.append(f"[{name}]\n" + "".join(lines))
    return "\n".join(blocks)
