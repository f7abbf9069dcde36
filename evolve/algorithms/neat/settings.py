"""The `[neat]` table, and the same settings as a record for compiled code."""

from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from evolve.algorithms.base import Problem
from evolve.network.kinds import ACTIVATIONS, AGGREGATIONS, Activation, Aggregation
from evolve.network.networks import Records
from evolve.settings import MAX_EDGES, MAX_NODES, MAX_POPULATION, Probability, Settings

Measure = Literal["max", "mean", "min", "median", "median2"]
MEASURES = get_args(Measure)
MAX_OPTIONS = 64
MAX_VALUE = 1e30
MAX_SPECIES = 2_000
GENOMES_PER_SPECIES = 12  # a small population aims at fewer species, so that each has room to search
SPECIES_TOLERANCE = 0.3  # the share by which the number of species may miss its target


class Number(Settings):
    """How one numeric attribute of a gene starts and mutates."""

    mean: float = Field(0.0, ge=-MAX_VALUE, le=MAX_VALUE)
    """The mean of a fresh value."""
    stdev: float = Field(1.0, ge=0, le=MAX_VALUE)
    """The standard deviation of a fresh value."""
    uniform: bool = False
    """Draw fresh values evenly from within two `stdev` of the mean, not from a normal distribution."""
    rate: Probability = 0.25
    """The chance of a perturbation."""
    power: float = Field(0.8, ge=0, le=MAX_VALUE)
    """The standard deviation of a perturbation."""
    replace_rate: Probability = 0.05
    """The chance of a fresh value."""
    low: float = Field(-30.0, ge=-MAX_VALUE, le=MAX_VALUE)
    """The least value."""
    high: float = Field(30.0, ge=-MAX_VALUE, le=MAX_VALUE)
    """The greatest value."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")
        return self


class NeatSettings(Settings):
    """The `[neat]` table."""

    start: Literal["auto", "full", "layered", "one-input", "one-input-all", "unconnected"] = "auto"
    """The first links. `full` joins inputs, hidden nodes and outputs; `layered` skips input-to-output links if there
    are hidden nodes; `one-input` joins one random input to the outputs, and `one-input-all` to every node. `auto` is
    `full`, thinned to about 12 links an output when there are more inputs than that."""
    start_share: Probability = 1.0
    """The share of those links that each genome gets."""
    start_hidden: int = Field(0, ge=0, le=MAX_NODES)
    """Hidden nodes at the start."""
    max_hidden: int = Field(128, ge=0, le=MAX_NODES)
    """No genome grows more hidden nodes than this."""

    add_node: Probability = 0.07
    """The chance that a child splits a link with a new node."""
    delete_node: Probability = 0.015
    """The chance that a child loses a hidden node."""
    add_link: Probability = 0.55
    """The chance that a child gains a link."""
    delete_link: Probability = 0.06
    """The chance that a child loses a link."""
    single_change: bool = False
    """Allow a child only one of those four changes."""
    surer: bool = True
    """Adding a link that exists enables it, and adding a node with no link to split adds a link."""
    link_tries: int = Field(8, ge=1, le=100)
    """How many pairs of nodes are tried for a new link."""
    new_link_scale: float = Field(1.0, ge=0, le=100)
    """A new link's weight is a fresh one times this."""
    delay: Literal["loops", "all"] = "loops"
    """Which links of a recurrent network read the last tick: those made as loops, or as in neat-python all that do
    not start at an input."""

    weight: Number = Number(stdev=2.0)
    """Link weights."""
    bias: Number = Number(stdev=0.2, rate=0.4, power=0.07, replace_rate=0.01)
    """Node biases."""
    response: Number = Number(mean=1.0, stdev=0.0, rate=0.0, power=0.0, replace_rate=0.0)
    """The factor on a node's aggregate."""
    spread: float = Field(3.0, ge=1, le=1000)
    """Each child's perturbations are up to this many times larger or smaller."""
    activation: Activation | Literal["random"] = "relu"
    """The activation of a new hidden node. `random` draws from `activations`."""
    output_activation: Activation | Literal["auto", "same"] = "auto"
    """The activation of the outputs. `auto` is as in `[network]`; with `same` it is as for hidden nodes."""
    activations: tuple[Activation, ...] = Field(("relu",), min_length=1, max_length=MAX_OPTIONS)
    """What an activation can mutate to."""
    activation_rate: Probability = 0.0
    """The chance of that, for each node."""
    aggregation: Aggregation | Literal["random"] = "sum"
    """The aggregation of a new node. `random` draws from `aggregations`."""
    aggregations: tuple[Aggregation, ...] = Field(("sum",), min_length=1, max_length=MAX_OPTIONS)
    """What an aggregation can mutate to."""
    aggregation_rate: Probability = 0.0
    """The chance of that, for each node."""
    start_enabled: Probability = 1.0
    """The chance that a new link is enabled."""
    enable_rate: Probability = 0.1
    """The chance that a disabled link is enabled."""
    disable_rate: Probability = 0.002
    """The chance that an enabled link is disabled."""
    map_outputs: bool = True
    """Scale inputs and outputs to the game's ranges. Without it, outputs are only clamped."""

    crossover: Probability = 0.45
    """The chance that a child has two parents."""
    keep_disabled: Probability = 0.0
    """The chance that a link is disabled outright when either parent has it disabled."""
    survival: Probability = 0.13
    """The share of each species that breeds."""
    min_parents: int = Field(1, ge=1, le=MAX_POPULATION)
    """At least this many of a species breed, if it has them."""
    elitism: int = Field(1, ge=0, le=MAX_POPULATION)
    """How many of each species go on unchanged."""
    min_species_size: int = Field(5, ge=0, le=MAX_POPULATION)
    """The least offspring of a species, while the population has room."""
    sharing: Literal["rank", "fitness"] = "rank"
    """A species' offspring follow its members' mean rank, or as in neat-python their mean fitness."""
    parsimony: float = Field(0.002, ge=0, le=1)
    """Against bloat: each gene beyond the free ones costs this many standard deviations of a generation's fitness."""
    free_genes: int = Field(40, ge=1, le=MAX_EDGES)
    """How many genes a genome may gain at no cost, so that new structure can take hold. Beyond them, unless `parsimony`
    is 0, additions also grow rarer and deletions commoner: twice as much at twice this many."""

    species: int = Field(10, ge=0, le=1000)
    """The threshold adapts to keep within 30% of this many species, or of one for every 12 genomes if that is
    fewer. With 0 it stays fixed."""
    threshold: float = Field(1.2, ge=0)
    """Genomes that are nearer than this belong together."""
    disjoint_cost: float = Field(1.0, ge=0)
    """The distance that an unshared gene adds."""
    difference_cost: float = Field(0.07, ge=0)
    """The distance that a unit of difference in a shared gene adds."""
    stagnation: int = Field(30, ge=0, le=2**62)
    """A species ends after this many generations with no new record."""
    species_fitness: Measure = "max"
    """The figure that sets a species' record."""
    protected_species: int = Field(1, ge=0, le=MAX_POPULATION)
    """This many of the best species never end by stagnation."""


class SpeciesBand(NamedTuple):
    """How many species a population may have. The target is 0 if the threshold is fixed."""

    least: int
    target: int
    most: int


def species_band(settings: NeatSettings, population: int) -> SpeciesBand:
    """Return the band round `settings.species` that a population of this size is held in."""
    if not settings.species:
        return SpeciesBand(least=0, target=0, most=MAX_SPECIES)
    target = min(settings.species, max(1, population // GENOMES_PER_SPECIES))
    slack = round(target * SPECIES_TOLERANCE)
    return SpeciesBand(least=target - slack, target=target, most=target + slack)


NUMBER = np.dtype([(name, "f8") for name in Number.model_fields], align=True)
KIND = np.dtype([("first", "i8"), ("rate", "f8"), ("count", "i8"), ("options", "u1", MAX_OPTIONS)], align=True)
"""How an activation or aggregation starts (-1: at random) and mutates."""


def _kind(names: tuple[str, ...], first: str, options: tuple[str, ...], rate: float) -> Any:
    """Return the KIND record of an activation or an aggregation. Each is stored as its index in `names`."""
    codes = np.resize([names.index(name) for name in options], MAX_OPTIONS)
    return np.array((names.index(first) if first in names else -1, rate, len(options), codes), KIND)


def settings_record(settings: NeatSettings, problem: Problem, first_size: int) -> Records:
    """Return `settings`, the network's shape and a first genome's size as one record, whose type never varies."""
    values = {name: np.asarray(value) for name, value in settings if isinstance(value, int | float)}
    values |= {name: np.array(tuple(dict(value).values()), NUMBER) for name, value in settings if type(value) is Number}
    hidden = _kind(ACTIVATIONS, settings.activation, settings.activations, settings.activation_rate)
    recurrent = problem.network.recurrent
    chosen = settings.output_activation
    output = None if chosen == "same" else problem.output_activation(chosen)
    derived = {
        "activation": hidden,
        "output_activation": hidden if output is None else _kind(ACTIVATIONS, output, (output,), 0),
        "aggregation": _kind(AGGREGATIONS, settings.aggregation, settings.aggregations, settings.aggregation_rate),
        "measure": MEASURES.index(settings.species_fitness),
        "most_species": species_band(settings, problem.population).most,
        "share_by_rank": settings.sharing == "rank",
        "delay_all": recurrent and settings.delay == "all",
        "free_size": first_size + settings.free_genes,
        "recurrent": recurrent,
        "inputs": problem.inputs,
        "outputs": problem.outputs,
    }
    values |= {name: np.asarray(value) for name, value in derived.items()}
    dtype = np.dtype([(name, value.dtype) for name, value in values.items()], align=True)
    return np.array([tuple(values.values())], dtype)
