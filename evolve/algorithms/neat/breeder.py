"""One generation of NEAT: select, bear, speciate, express."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evolve.algorithms.base import SPECIES, Algorithm, Fitness, NetworkSettings, Remark, State, natural_range, ratios
from evolve.algorithms.neat.express import GENOMES_PER_THREAD, assemble, express, genes_of
from evolve.algorithms.neat.founding import first_generation, first_links
from evolve.algorithms.neat.genes import GENOME, LINK_GENE, NODE_GENE, Genomes
from evolve.algorithms.neat.selection import BIRTH, BROOD, Indices, Plan, arrange, assess, penalise
from evolve.algorithms.neat.settings import MAX_SPECIES, NeatSettings, SpeciesBand, settings_record, species_band
from evolve.algorithms.neat.soundness import checked
from evolve.algorithms.neat.speciation import STRAY, found_species, mean_distance, sort_into, split_species, take_census
from evolve.algorithms.neat.variation import SPARE_LINKS, SPARE_NODES, cross, perturb, restructure
from evolve.algorithms.ranking import ascending
from evolve.compiled.jit import kernel
from evolve.compiled.random import STREAM, substream
from evolve.network.form import Networks, Records
from evolve.settings import MAX_EDGES, MAX_NODES, MAX_POPULATION_GENES

THRESHOLD_STEP = 1.1
THRESHOLD_LIMIT = 1e3
WARM_UP = 20  # generations in which species may still be too few, because the first genomes are much alike
FEW_GENOMES = 10  # a population below this size is not expected to share species


@kernel
def _bear(
    parents: Genomes,
    births: Records,
    children: Genomes,
    records: Records,
    key: int,
    streams: Records,
    work: NDArray[np.int32],
    begin: int,
    end: int,
) -> None:
    settings, stream = records[0], streams[0]
    for child in range(begin, end):
        birth, span, stream.rng = births[child], children.spans[child], substream(key, child)
        mother = parents.spans[birth.mother]
        nodes, links = children.nodes[span.node :], children.links[span.link :]
        span.nodes, span.links = mother.nodes, mother.links
        for gene in range(span.nodes):
            nodes[gene] = parents.nodes[mother.node + gene]
        for gene in range(span.links):
            links[gene] = parents.links[mother.link + gene]
        if birth.father != birth.mother:
            father = parents.spans[birth.father]
            other_nodes = parents.nodes[father.node : father.node + father.nodes]
            other_links = parents.links[father.link : father.link + father.links]
            cross(nodes[: span.nodes], links[: span.links], other_nodes, other_links, settings.keep_disabled, stream)
        if not birth.elite:
            restructure(span, nodes, links, settings, stream, work)
            perturb(span, nodes, links, settings, stream)


class Neat(Algorithm):
    """Grows topologies, and protects new ones in species. The population always has exactly its size."""

    settings_type = NeatSettings
    search_space = {
        "population": ratios(32, 2048),
        "neat.add_node": ratios(0.01, 0.4),
        "neat.add_link": ratios(0.05, 0.9),
        "neat.weight.rate": ratios(0.05, 0.9),
        "neat.weight.power": ratios(0.1, 2.0),
        "neat.survival": ratios(0.05, 0.5),
        "neat.species": ratios(1, 20),
        "neat.activation": ["relu", "tanh", "sin"],
    }
    settings: NeatSettings

    @classmethod
    def output_range(cls, network: NetworkSettings, settings: NeatSettings) -> tuple[float, float] | None:
        activation = settings.activation if settings.output_activation == "same" else settings.output_activation
        return natural_range(activation) if settings.map_outputs else None

    @cached_property
    def records(self) -> Records:
        problem = self.problem
        links = first_links(self.settings, problem.inputs, problem.outputs, problem.network.recurrent)[1]
        return settings_record(self.settings, problem, problem.outputs + self.settings.start_hidden + links)

    @cached_property
    def band(self) -> SpeciesBand:
        return species_band(self.settings, self.problem.population)

    def validate(self, start: Networks | None) -> list[str]:
        problem = self.problem
        offered, links = first_links(self.settings, problem.inputs, problem.outputs, problem.network.recurrent)
        nodes = problem.outputs + self.settings.start_hidden
        genes = nodes + links if start is None else len(start.parameters) // start.size
        if nodes > MAX_NODES or offered > MAX_EDGES:
            return [f"neat.start_hidden: a network may have up to {MAX_NODES:,} nodes and {MAX_EDGES:,} links."]
        if genes * problem.population > MAX_POPULATION_GENES:
            return [f"population: its genomes would hold more than the limit of {MAX_POPULATION_GENES:,} genes."]
        if start is not None and start.recurrent and not problem.network.recurrent:
            return ["--from: that network is recurrent. Add --set network.recurrent=true."]
        return []

    def begin(self, start: Networks | None) -> None:
        self.threshold, self.last_id, count = self.settings.threshold, 0, self.problem.population
        if start is None:
            self._settle(first_generation(self.settings, self.records, count, self.key("start")))
            return
        self.genomes = assemble([genes_of(start.single(index)) for index in range(min(count, start.size))])
        given = self.genomes.spans
        births, spans = np.zeros(count, BIRTH), np.zeros(count, GENOME)
        births["mother"] = births["father"] = np.arange(count) % len(given)
        births["elite"][: len(given)] = True
        nodes, links = given["nodes"].max() + SPARE_NODES, given["links"].max() + SPARE_LINKS
        spans["node"], spans["link"] = nodes * np.arange(count), links * np.arange(count)
        self._settle(self._children(births, spans, nodes * count, links * count))

    def _settle(self, genomes: Genomes) -> None:
        """Take a population that has no species yet."""
        genomes.spans["species"] = STRAY
        self.table = np.zeros(0, SPECIES)
        self._adopt(genomes, living=0)

    def ask(self) -> Networks:
        return self.networks

    def _breed(self, fitness: Fitness) -> None:
        parents, table, count = self.genomes, self.table, self.problem.population
        merit = np.empty(len(fitness))
        penalise(parents.spans, fitness, self.records, merit)
        ranked = ascending(merit)[::-1].copy()  # children win ties, which explores plateaus
        plan = Plan(
            np.zeros(len(table), BROOD), np.empty(count, np.int64), np.empty(count, BIRTH), np.empty(count, GENOME)
        )
        assess(parents.spans, fitness, ranked, table, plan, self.records)
        order, streams = np.argsort(-table["fitness"], kind="stable"), np.array([(self.key("pair"),)], STREAM)
        nodes, links = arrange(parents.spans, table, order, plan, self.records, self.generation, streams)
        if not nodes:  # every species has stagnated
            self._remark_on_extinction()
            self._settle(first_generation(self.settings, self.records, count, self.key("start")))
            return
        leaders = np.where(plan.broods["children"], plan.members[plan.broods["first"]], -1)
        self._adopt(self._children(plan.births, plan.spans, nodes, links, leaders), int(np.count_nonzero(leaders >= 0)))
        self._remark_on_lone_genomes()

    def _children(
        self, births: Records, spans: Records, nodes: int, links: int, leaders: Indices | None = None
    ) -> Genomes:
        parents, children = self.genomes, Genomes(spans, np.zeros(nodes, NODE_GENE), np.zeros(links, LINK_GENE))
        key, records = self.key("bear"), self.records

        def share(begin: int, end: int) -> None:
            work = np.empty((2, MAX_NODES + 2), np.int32)
            _bear(parents, births, children, records, key, np.zeros(1, STREAM), work, begin, end)
            if leaders is not None:
                sort_into(children, parents, leaders, self.threshold, records, begin, end)

        self.problem.threads.split(share, len(spans), GENOMES_PER_THREAD)
        return children

    def _adopt(self, genomes: Genomes, living: int) -> None:
        """Found species for the strays, adapt the threshold, and make `genomes` the current generation."""
        band = self.band
        founders = np.empty(max(0, band.most - living), np.int64)
        self._add_species(found_species(genomes, len(self.table), founders, self.threshold, self.records))
        self._count_members(genomes)
        if len(self.table) < band.target:
            self._set_threshold(self.threshold / THRESHOLD_STEP)
        elif band.target and len(self.table) > band.target:
            self._set_threshold(self.threshold * THRESHOLD_STEP)
        if len(self.table) < band.least and self.generation >= WARM_UP:
            self._split(genomes, band.least - len(self.table))
        self._install(genomes)

    def _split(self, genomes: Genomes, wanted: int) -> None:
        """Make `wanted` more species at once, and bring the threshold down to match.

        A high threshold stops new species but ends no old ones, so it climbs for as long as there are too many. When
        they then stagnate together, lowering it step by step would replace them far too late.
        """
        _, representatives = np.unique(genomes.spans["species"], return_index=True)
        distances = np.empty(len(genomes.spans))
        self._add_species(split_species(genomes, representatives, wanted, distances, self.records))
        self._count_members(genomes)
        self._set_threshold(min(self.threshold, distances.max()))

    def _set_threshold(self, threshold: float) -> None:
        self.threshold = float(min(max(threshold, 1 / THRESHOLD_LIMIT), THRESHOLD_LIMIT))

    def _add_species(self, count: int) -> None:
        if count:
            ids = range(self.last_id + 1, self.last_id + 1 + count)
            rows = [(number, self.generation, self.generation, 0, np.nan, -np.inf) for number in ids]
            self.table = np.append(self.table, np.array(rows, SPECIES))
            self.last_id += count

    def _count_members(self, genomes: Genomes) -> None:
        """Record each species' size, and drop those that have no members."""
        kept = take_census(genomes.spans, self.table, np.empty(len(self.table), np.int64))
        self.table = self.table[:kept]

    def _install(self, genomes: Genomes) -> None:
        self.genomes = genomes
        self.networks = express(genomes, self.records, self.problem.scaling, self.problem.threads)

    def _remark_on_extinction(self) -> None:
        text = (
            f"Every species went {self.settings.stagnation} generations with no new record (neat.stagnation), so the "
            "population starts afresh. The champion is kept. To avoid this, raise neat.stagnation or set "
            "neat.protected_species to 1 or more (max_stagnation and species_elitism in a neat-python config)."
        )
        self.remarks.append(Remark("extinction", text, event="every species died"))

    def _remark_on_lone_genomes(self) -> None:
        population = self.problem.population
        if population < FEW_GENOMES or self.band.target or 2 * len(self.table) <= min(population, MAX_SPECIES):
            return
        text = (
            f"{population:,} genomes form {len(self.table):,} species, so most have no rivals and selection is weak. "
            f"neat.threshold (compatibility_threshold in a neat-python config) is {self.threshold:g}, and genomes are "
            f"about {self.diversity():.2g} apart. Try a threshold near that, or let it adapt with neat.species = 10."
        )
        self.remarks.append(Remark("too many species", text))

    def diversity(self) -> float:
        return mean_distance(self.genomes, self.records)

    def species(self) -> Records:
        return self.table

    def membership(self) -> NDArray[np.int64]:
        return self.table["id"].take(self.genomes.spans["species"])

    def forget_records(self) -> None:
        self.table["record"], self.table["improved"] = -np.inf, self.generation

    def state(self) -> State:
        counters = {"threshold": np.array(self.threshold), "last_id": np.array(self.last_id)}
        return self.genomes._asdict() | counters | {"species": self.table}

    def restore(self, state: State) -> None:
        self.table, self.last_id = state["species"].astype(SPECIES), int(state["last_id"])
        self.threshold = float(state["threshold"]) if self.settings.species else self.settings.threshold
        saved, problem = Genomes(*(state[name] for name in Genomes._fields)), self.problem
        spans = saved.spans[np.arange(problem.population) * len(saved.spans) // problem.population]
        genomes = checked(saved._replace(spans=spans), problem.inputs, problem.outputs, len(self.table))
        self._count_members(genomes)
        self._install(genomes)
