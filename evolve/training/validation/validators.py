"""The three ways to choose a champion: for games with seeds, for a fixed start, and for a population's function."""

import zlib

import numpy as np

from evolve.arenas.arena import Arena
from evolve.arenas.matches import Scores, Seeds
from evolve.config.schema import Config
from evolve.network.networks import Networks, join
from evolve.network.serialisation import to_bytes
from evolve.training.validation.base import (
    RECORD_SHARE,
    ROUTINE_SHARE,
    Challenger,
    Generation,
    ValidationState,
    Validator,
    allowance,
    holds_title,
)
from evolve.training.validation.contest import Results, challenger_wins

FIRST_HEAT = 16
"""The episodes after which a contest is first judged. Each later heat doubles them."""
MOST_EPISODES = 8192
SAMPLE_SHARE = 0.0015
"""The share of the training steps so far that one network's episodes may take, in a contest or for its figures."""
SOLVED_FACTOR = 3
"""A champion that seems to solve the game must do so on this many times `validation_episodes`."""
YOUNG_SAMPLES = 20
"""A run is young until its allowance would pay for `validation_episodes` this many times."""

YOUNG_CALLS = 40
"""A run of a population's function is young until its allowance would pay for this many generations."""
FIELD_CHALLENGERS = 8


def make_validator(arena: Arena, config: Config) -> Validator:
    """The validator that suits how a game is scored."""
    if not arena.divisible:
        return PopulationValidator(arena, config)
    if arena.fixed_start:
        return FixedStartValidator(arena, config)
    return ContestValidator(arena, config)


class ContestValidator(Validator):
    """A challenger and the champion play the same fresh seeds, for longer the closer they are."""

    def _consider(self, state: ValidationState, generation: Generation, last_chance: bool) -> None:
        genome = generation.stats.candidate
        fitness = float(generation.stats.fitness[genome])
        is_record = state.record is None or fitness > state.record
        genome_is_due = last_chance or state.champion is None or (is_record and self._affords(state, RECORD_SHARE))
        if genome_is_due:
            state.record = fitness if is_record else state.record
            self._challenge(state, self.challenger(generation, genome))
        if not (last_chance or self._affords(state, ROUTINE_SHARE)):
            return
        state.contests += 1
        centre = generation.mean_solution()
        if centre is not None:
            self._challenge(state, Challenger(centre, generation.number, None, 1, generation.seeds, None))
        elif not genome_is_due:
            self._challenge(state, self.challenger(generation, genome))
        self._refine_figures(state, generation.number)

    def _admit(self, state: ValidationState, challenger: Challenger, population: Networks) -> None:
        self._challenge(state, challenger)

    def _affords(self, state: ValidationState, share: float) -> bool:
        young_until = YOUNG_SAMPLES * self.config.validation_episodes * _episode_steps(state.results)
        overhead = state.contests * self.arena.call_steps if share == ROUTINE_SHARE else 0
        return state.steps + overhead <= allowance(share, state.training_steps, young_until)

    def _sample_size(self, state: ValidationState, like: Results) -> int:
        """How many episodes of about this length one network may play."""
        affordable = int(SAMPLE_SHARE * state.training_steps / _episode_steps(like))
        return max(self.config.validation_episodes, min(affordable, MOST_EPISODES))

    def _play(self, state: ValidationState, network: Networks, seeds: Seeds) -> Results:
        results = Results.of(self.arena.score(network, seeds), 0)
        state.steps += max(int(results.ticks.sum()), results.episodes)
        return results

    def _extended(self, state: ValidationState, network: Networks, results: Results, episodes: int) -> Results:
        """`results`, with fresh episodes added until there are `episodes`."""
        if results.episodes >= episodes:
            return results
        seeds = self.fresh_seeds(state, episodes - results.episodes)
        return results.followed_by(self._play(state, network, seeds))

    def _challenge(self, state: ValidationState, challenger: Challenger) -> None:
        network = challenger.network
        if holds_title(state, network):
            return
        wins, played = self._contest(state, network)
        test = None
        if self.arena.has_test:
            if state.champion is None:
                played = self._extended(state, network, played, self.config.validation_episodes)
            test = self.arena.test(network) if played.success.all() else None
            solved = bool(test and test.solved)
            if state.champion and solved != state.champion.info.solved:
                wins = solved
        if wins and (results := self._measure(state, network)):
            training = challenger.training or self._play(state, network, challenger.seeds)
            self.crown(state, challenger, training, results, test)

    def _contest(self, state: ValidationState, network: Networks) -> tuple[bool, Results]:
        """Whether `network` beats the champion, and its results in their contest."""
        challenger = Results()
        holder = Results()
        if state.champion is None:
            return True, challenger
        most = self._sample_size(state, state.results)
        wins = None
        while wins is None:
            total = min(most, max(FIRST_HEAT, 2 * challenger.episodes))
            seeds = self.fresh_seeds(state, total - challenger.episodes)
            challenger = challenger.followed_by(self._play(state, network, seeds))
            holder = holder.followed_by(self._play(state, state.champion.network, seeds))
            wins = challenger_wins(challenger, holder, self.config.validation_episodes, most)
        return wins, challenger

    def _measure(self, state: ValidationState, network: Networks) -> Results | None:
        """The episodes for a new champion's figures, or None if its first scores are not all finite."""
        least = self.config.validation_episodes
        results = self._extended(state, network, Results(), least)
        if not results.valid.all():
            return None
        if self.arena.solves(results.fitness, results.success):
            results = self._extended(state, network, results, SOLVED_FACTOR * least)
            if self.arena.solves(results.fitness, results.success):
                return results
        return self._extended(state, network, results, self._sample_size(state, results))

    def _refine_figures(self, state: ValidationState, generation: int) -> None:
        """Give a champion that has lasted more episodes, once the run can afford twice as many as it has."""
        if state.champion is None or state.champion.info.generation == generation:
            return
        episodes = self._sample_size(state, state.results)
        if episodes >= 2 * state.results.episodes:
            self.publish_figures(state, self._extended(state, state.champion.network, state.results, episodes))


def _episode_steps(results: Results) -> float:
    return max(1.0, int(results.ticks.sum()) / max(1, results.episodes))


class FixedStartValidator(Validator):
    """The seed changes nothing, so a network's one training episode is the whole truth about it."""

    def _consider(self, state: ValidationState, generation: Generation, last_chance: bool) -> None:
        genome = generation.stats.candidate
        results = Results.of(generation.scores, genome)
        may_pass_test = self.arena.has_test and results.success.all()
        if may_pass_test or self._outranks(state, results, self.arena.solves(results.fitness, results.success)):
            self._admit(state, self.challenger(generation, genome), generation.networks)

    def _admit(self, state: ValidationState, challenger: Challenger, population: Networks) -> None:
        checksum = zlib.crc32(to_bytes(challenger.network))
        if checksum == state.last_tested:
            return
        state.last_tested = checksum
        results = challenger.training or Results.of(self.arena.score(challenger.network, challenger.seeds), 0)
        test = self.arena.test(challenger.network) if results.success.all() else None
        solved = test.solved if test else self.arena.solves(results.fitness, results.success)
        if results.valid.all() and self._outranks(state, results, solved):
            self.crown(state, challenger, results, results, test)

    def _outranks(self, state: ValidationState, results: Results, solved: bool) -> bool:
        return state.champion is None or (solved, results.success_rate, results.mean) > state.champion.rank


class PopulationValidator(Validator):
    """For a function that scores a whole population, in which genomes may share an episode or play one another.

    The champion and its challengers are scored in one call, in a field of the population's size. A call costs as
    much as a generation's, so calls are the unit of the allowance. While the function gives every genome the same
    score whatever the seed and the field, a training record needs no call.
    """

    def training_cost(self, generation: Generation) -> int:
        return len(generation.seeds)

    def _consider(self, state: ValidationState, generation: Generation, last_chance: bool) -> None:
        best = generation.stats.candidate
        fitness = float(generation.stats.fitness[best])
        is_record = state.record is None or fitness > state.record
        if state.noisy:
            share = RECORD_SHARE if is_record else ROUTINE_SHARE
            is_due = state.steps <= allowance(share, state.training_steps, YOUNG_CALLS * len(generation.seeds))
        else:  # look for noise again each time that the run has doubled in length
            is_due = generation.number + 1 >= 2**state.contests
        if is_due or last_chance or state.champion is None:
            self._contest(state, generation)
        elif state.noisy:
            return
        if not state.noisy and fitness > state.results.mean:
            challenger = self.challenger(generation, best)
            assert challenger.training is not None
            self.crown(state, challenger, challenger.training, challenger.training, None)
        state.record = fitness if is_record else state.record

    def _contest(self, state: ValidationState, generation: Generation) -> None:
        """Score the champion and the better half again. If scores turn out to vary, settle the title by them."""
        training = generation.stats.fitness
        valid = generation.networks.size - generation.stats.invalid
        ranked = np.argsort(-training, kind="stable")[: (valid + 1) // 2].tolist()
        rivals = [generation.networks.single(genome) for genome in ranked]
        holders = [state.champion.network] if state.champion else []
        expected = [state.results.mean] * len(holders) + training[ranked].tolist()
        state.contests += 1
        scores = self._score_field(state, holders + rivals, generation.networks.size)
        means = [Results.of(scores, place).mean for place in range(min(len(expected), len(scores.fitness)))]
        was_noisy = state.noisy
        state.noisy = was_noisy or not np.allclose(means, expected[: len(means)], rtol=1e-9, atol=0)
        if not state.noisy:
            return
        challengers = means[len(holders) :][:FIELD_CHALLENGERS]
        # The best of several challengers would win by luck, so the first or their mean must match the champion.
        if not holders or challengers[0] > means[0] or np.mean(challengers) >= means[0]:
            winner = self.challenger(generation, ranked[int(np.argmax(challengers))])
            if not holds_title(state, winner.network):
                self._crown_in_field(state, winner, rivals, generation.networks.size)
                return
        if not was_noisy:
            field = self._score_field(state, holders + rivals, generation.networks.size)
            self.publish_figures(state, _finite_or(Results.of(field, 0), state.results))

    def _admit(self, state: ValidationState, challenger: Challenger, population: Networks) -> None:
        rivals = [population.single(genome) for genome in range(population.size)]
        if state.champion:
            scores = self._score_field(state, [state.champion.network, challenger.network, *rivals], population.size)
            if Results.of(scores, 1).mean <= Results.of(scores, 0).mean:
                return
        self._crown_in_field(state, challenger, rivals, population.size)

    def _crown_in_field(
        self, state: ValidationState, challenger: Challenger, rivals: list[Networks], size: int
    ) -> None:
        seeds = self._field_seeds(state)
        results = Results.of(self._score_field(state, [challenger.network, *rivals], size, seeds), 0)
        if challenger.training is None:
            challenger = challenger._replace(seeds=seeds)
        if results.valid.all():
            self.crown(state, challenger, challenger.training or results, results, None)

    def _field_seeds(self, state: ValidationState) -> Seeds:
        return self.fresh_seeds(state, max(self.config.episodes, self.config.validation_episodes))

    def _score_field(
        self, state: ValidationState, networks: list[Networks], size: int, seeds: Seeds | None = None
    ) -> Scores:
        """Score `networks` together, cut or repeated to `size` genomes, by default on fresh seeds.

        The function gets them shuffled, since a place in its list can be an advantage. The scores are in their order.
        """
        if seeds is None:
            seeds = self._field_seeds(state)
        order = np.random.default_rng(seeds[0]).permutation(max(2, size))
        field = [networks[entrant % len(networks)] for entrant in order]
        state.steps += len(seeds)
        scores = self.arena.score(join(field), seeds)
        places = np.argsort(order)
        return Scores(scores.fitness[places], scores.ticks[places], scores.success[places], metrics={})


def _finite_or(results: Results, otherwise: Results) -> Results:
    return results if results.valid.any() else otherwise
