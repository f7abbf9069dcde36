"""The `neat` algorithm. Each generation it selects parents, breeds children and sorts them into species."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from evolve.algorithms.base import (
    SPECIES,
    Algorithm,
    Evaluations,
    Indices,
    NetworkSettings,
    Remark,
    log_uniform,
    natural_range,
)
from evolve.algorithms.neat.express import GENOMES_PER_THREAD, assemble, express, genes_of
from evolve.algorithms.neat.founding import first_generation, first_links
from evolve.algorithms.neat.genes import GENOME, LINK_GENE, NODE_GENE, Genomes
from evolve.algorithms.neat.reproduction import make_children
from evolve.algorithms.neat.selection import BIRTH, BROOD, BreedingPlan, assess_species, choose_parents, penalise
from evolve.algorithms.neat.settings import MAX_SPECIES, NeatSettings, SpeciesBand, settings_record, species_band
from evolve.algorithms.neat.soundness import checked
from evolve.algorithms.neat.speciation import STRAY, found_species, mean_distance, sort_into, split_species, take_census
from evolve.algorithms.neat.structure import SPARE_LINKS, SPARE_NODES
from evolve.algorithms.ranking import ascending
from evolve.algorithms.state import Array
from evolve.compiled.random import STREAM
from evolve.network.networks import Networks, Records
from evolve.settings import MAX_EDGES, MAX_NODES, MAX_POPULATION_GENES

THRESHOLD_STEP = 1.1
THRESHOLD_LIMIT = 1e3
WARM_UP = 20  # generations in which species may still be too few, because the first genomes are much alike
FEW_GENOMES = 10  # A population below this size is not expected to share species.


@dataclass
class NeatState:
    """The population and its species."""

    genomes: Genomes
    species: Annotated[Records, Array(SPECIES, "species")]
    threshold: float
    """Genomes that are nearer than this belong to one species."""
    last_id: int
    """The id of the newest species."""


class Neat(Algorithm):
    """Grows topologies, and protects new ones in species. The population always has exactly its size."""

    settings_type = NeatSettings
    state_type = NeatState
    search_space = {
        "population": log_uniform(32, 2048),
        "neat.add_node": log_uniform(0.01, 0.4),
        "neat.add_link": log_uniform(0.05, 0.9),
        "neat.weight.rate": log_uniform(0.05, 0.9),
        "neat.weight.power": log_uniform(0.1, 2.0),
        "neat.survival": log_uniform(0.05, 0.5),
        "neat.species": log_uniform(1, 20),
        "neat.activation": ["relu", "tanh", "sin"],
    }
    settings: NeatSettings
    search: NeatState

    @classmethod
    def output_range(cls, network: NetworkSettings, settings: NeatSettings) -> tuple[float, float] | None:
        activation = settings.activation if settings.output_activation == "same" else settings.output_activation
        return natural_range(activation) if settings.map_outputs else None

    @cached_property
    def settings_array(self) -> Records:
        """The settings as an array of one record, which is the form that kernels take."""
        problem = self.problem
        links = first_links(self.settings, problem.inputs, problem.outputs, problem.network.recurrent)
        first_size = problem.outputs + self.settings.start_hidden + links.taken
        return settings_record(self.settings, problem, first_size)

    @cached_property
    def band(self) -> SpeciesBand:
        return species_band(self.settings, self.problem.population)

    def validate(self, start: Networks | None) -> list[str]:
        problem = self.problem
        links = first_links(self.settings, problem.inputs, problem.outputs, problem.network.recurrent)
        nodes = problem.outputs + self.settings.start_hidden
        genes = nodes + links.taken if start is None else len(start.parameters) // start.size
        if nodes > MAX_NODES or links.offered > MAX_EDGES:
            return [f"neat.start_hidden: a network may have up to {MAX_NODES:,} nodes and {MAX_EDGES:,} links."]
        if genes * problem.population > MAX_POPULATION_GENES:
            return [f"population: its genomes would hold more than the limit of {MAX_POPULATION_GENES:,} genes."]
        if start is not None and start.recurrent and not problem.network.recurrent:
            return ["--from: that network is recurrent. Add --set network.recurrent=true."]
        return []

    def initialise(self, start: Networks | None) -> None:
        genomes = self._fresh_genomes() if start is None else self._descendants_of(start)
        self.search = NeatState(genomes, species=np.zeros(0, SPECIES), threshold=self.settings.threshold, last_id=0)
        self._speciate_afresh()

    def _fresh_genomes(self) -> Genomes:
        return first_generation(self.settings, self.settings_array, self.problem.population, self.key("start"))

    def _descendants_of(self, start: Networks) -> Genomes:
        """Return a population that holds the given networks, and is filled up with mutated copies of them."""
        count = self.problem.population
        parents = assemble([genes_of(start.single(index)) for index in range(min(count, start.size))])
        births = np.zeros(count, BIRTH)
        births["mother"] = np.arange(count) % len(parents.spans)
        births["father"] = births["mother"]
        births["elite"][: len(parents.spans)] = True
        nodes_each = parents.spans["nodes"].max() + SPARE_NODES
        links_each = parents.spans["links"].max() + SPARE_LINKS
        spans = np.zeros(count, GENOME)
        spans["node"] = nodes_each * np.arange(count)
        spans["link"] = links_each * np.arange(count)
        children = Genomes(spans, np.zeros(nodes_each * count, NODE_GENE), np.zeros(links_each * count, LINK_GENE))
        self._fill_children(children, parents, births, leaders=None)
        return children

    def build_networks(self) -> Networks:
        return express(self.search.genomes, self.settings_array, self.problem.scaling, self.problem.threads)

    def breed(self, evaluations: Evaluations) -> None:
        search = self.search
        parents = search.genomes
        count = self.problem.population
        merit = np.empty(len(evaluations.fitness))
        penalise(parents.spans, evaluations.fitness, self.settings_array, merit)
        best_first = ascending(merit)[::-1].copy()  # Children win ties, which explores plateaus.
        plan = BreedingPlan(
            broods=np.zeros(len(search.species), BROOD),
            members=np.empty(count, np.int64),
            births=np.empty(count, BIRTH),
            spans=np.empty(count, GENOME),
        )
        assess_species(parents.spans, evaluations.fitness, best_first, search.species, plan, self.settings_array)
        species_order = np.argsort(-search.species["fitness"], kind="stable")
        streams = np.array([(self.key("pair"),)], STREAM)
        nodes, links = choose_parents(
            parents.spans, search.species, species_order, plan, self.settings_array, self.generation, streams
        )
        if not nodes:  # Every species has stagnated.
            self._remark_on_extinction()
            search.genomes = self._fresh_genomes()
            self._speciate_afresh()
            return
        leaders = np.where(plan.broods["children"], plan.members[plan.broods["first"]], -1)
        search.genomes = Genomes(plan.spans, np.zeros(nodes, NODE_GENE), np.zeros(links, LINK_GENE))
        self._fill_children(search.genomes, parents, plan.births, leaders)
        self._update_species(living=int(np.count_nonzero(leaders >= 0)))
        self._remark_on_lone_genomes()

    def _fill_children(self, children: Genomes, parents: Genomes, births: Records, leaders: Indices | None) -> None:
        """Write the children's genes. Given each species' best parent, also put each child in its nearest species."""
        key = self.key("bear")

        def fill_share(begin: int, end: int) -> None:
            work = np.empty((2, MAX_NODES + 2), np.int32)
            make_children(parents, births, children, self.settings_array, key, np.zeros(1, STREAM), work, begin, end)
            if leaders is not None:
                sort_into(children, parents, leaders, self.search.threshold, self.settings_array, begin, end)

        self.problem.threads.split(fill_share, len(births), GENOMES_PER_THREAD)

    def _speciate_afresh(self) -> None:
        """Drop every species, and form new ones from the population."""
        self.search.genomes.spans["species"] = STRAY
        self.search.species = np.zeros(0, SPECIES)
        self._update_species(living=0)

    def _update_species(self, living: int) -> None:
        """Found species for the genomes that fit none of the `living` ones, and adapt the threshold."""
        search = self.search
        band = self.band
        founders = np.empty(max(0, band.most - living), np.int64)
        founded = found_species(search.genomes, len(search.species), founders, search.threshold, self.settings_array)
        self._add_species(founded)
        self._count_members()
        count = len(search.species)
        if count < band.target:
            self._set_threshold(search.threshold / THRESHOLD_STEP)
        elif band.target and count > band.target:
            self._set_threshold(search.threshold * THRESHOLD_STEP)
        if count < band.least and self.generation >= WARM_UP:
            self._split(band.least - count)

    def _split(self, wanted: int) -> None:
        """Make `wanted` more species at once, and bring the threshold down to match.

        A high threshold stops new species but ends no old ones, so it climbs for as long as there are too many. When
        they then stagnate together, lowering it step by step would replace them far too late.
        """
        genomes = self.search.genomes
        _, representatives = np.unique(genomes.spans["species"], return_index=True)
        distances = np.empty(len(genomes.spans))
        self._add_species(split_species(genomes, representatives, wanted, distances, self.settings_array))
        self._count_members()
        self._set_threshold(min(self.search.threshold, distances.max()))

    def _set_threshold(self, threshold: float) -> None:
        self.search.threshold = float(min(max(threshold, 1 / THRESHOLD_LIMIT), THRESHOLD_LIMIT))

    def _add_species(self, count: int) -> None:
        if not count:
            return
        search = self.search
        added = np.zeros(count, SPECIES)
        added["id"] = search.last_id + 1 + np.arange(count)
        added["born"] = self.generation
        added["improved"] = self.generation
        added["fitness"] = np.nan
        added["record"] = -np.inf
        search.species = np.append(search.species, added)
        search.last_id += count

    def _count_members(self) -> None:
        """Record each species' size, and drop those that have no members."""
        search = self.search
        kept = take_census(search.genomes.spans, search.species, np.empty(len(search.species), np.int64))
        search.species = search.species[:kept]

    def _remark_on_extinction(self) -> None:
        text = (
            f"Every species went {self.settings.stagnation} generations with no new record (neat.stagnation), so the "
            "population starts afresh. The champion is kept. To avoid this, raise neat.stagnation or set "
            "neat.protected_species to 1 or more (max_stagnation and species_elitism in a neat-python config)."
        )
        self.remarks.append(Remark("extinction", text, event="every species died"))

    def _remark_on_lone_genomes(self) -> None:
        population = self.problem.population
        species = len(self.search.species)
        if population < FEW_GENOMES or self.band.target or 2 * species <= min(population, MAX_SPECIES):
            return
        text = (
            f"{population:,} genomes form {species:,} species, so most have no rivals and selection is weak. "
            f"neat.threshold (compatibility_threshold in a neat-python config) is {self.search.threshold:g}, "
            f"and genomes are about {self.diversity():.2g} apart. "
            "Try a threshold near that, or let it adapt with neat.species = 10."
        )
        self.remarks.append(Remark("too many species", text))

    def diversity(self) -> float:
        return mean_distance(self.search.genomes, self.settings_array)

    def species(self) -> Records:
        return self.search.species

    def membership(self) -> Indices:
        return self.search.species["id"].take(self.search.genomes.spans["species"])

    def forget_records(self) -> None:
        self.search.species["record"] = -np.inf
        self.search.species["improved"] = self.generation

    def after_restore(self) -> None:
        search = self.search
        problem = self.problem
        if not self.settings.species:
            search.threshold = self.settings.threshold
        evenly_spaced = np.arange(problem.population) * len(search.genomes.spans) // problem.population
        resized = search.genomes._replace(spans=search.genomes.spans[evenly_spaced])
        search.genomes = checked(resized, problem.inputs, problem.outputs, len(search.species))
        self._count_members()
