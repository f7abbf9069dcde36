"""Files from each version of neat-python: how it computed a genome, and which genome it held to be the best."""

import gzip
import logging
import math
import pickle
from pathlib import Path

import neat
import numpy as np
import pytest
from support import cli, neat_text, prepare

import evolve
from evolve import check
from evolve.config.neat_config import read_neat_config
from evolve.interop.objects import load_config

ORPHANED = [(-1, 0), (5, 0), (-1, 1)]
"""Output 0 also reads node 5, which the input does not reach."""


def genome_of(version, links, disabled=(), outputs=2, bias=0.25, fitness=None):
    """A genome with the attributes that `version` gives one. Its nodes are linear, and its weights are 2."""
    genome = neat.DefaultGenome(1)
    genome.fitness = fitness
    for key in {*range(outputs), *(key for link in [*links, *disabled] for key in link if key >= 0)}:
        node = genome.nodes[key] = neat.genes.DefaultNodeGene(key)
        vars(node).update(bias=bias, response=1.0, activation="identity", aggregation="sum")
        if version >= "2.0":
            node.time_constant = 1.0
    for key in [*links, *disabled]:
        link = genome.connections[key] = neat.genes.DefaultConnectionGene(key, 1)
        vars(link).update(weight=np.float64(2), enabled=key in links)
        if version == "0.92":
            del link.innovation
    return genome


def write_checkpoint(version, genomes, **keys):
    config = load_config(neat_text(**keys))
    if version < "1.1":
        del config.seed
    if version < "1.0":
        del config.genome_config.innovation_tracker
    if version == "2.1":
        config.genome_config.compatibility_excess_coefficient = "auto"
    Path("checkpoint").write_bytes(gzip.compress(pickle.dumps((3, config, dict(enumerate(genomes)), None, None))))
    return "checkpoint"


def write_bare(contents, **keys):
    Path("config").write_text(neat_text(**keys))
    Path("bare.pkl").write_bytes(pickle.dumps(contents, 2))
    return "bare.pkl", "config"


@pytest.mark.parametrize(
    ("version", "first"), [("0.92", 0), ("1.0", 2.25), ("1.1", 2.75), ("2.0", 2.75), ("2.1", 2.75)]
)
def test_an_orphan_counts_as_it_did_in_the_version_that_made_the_file(version, first):
    genome = genome_of(version, ORPHANED)
    from_checkpoint = evolve.import_champion(write_checkpoint(version, [genome], num_outputs=2))
    from_genome = evolve.import_champion(*write_bare(genome, num_outputs=2), neat_version=version)
    assert list(from_checkpoint.activate([1])) == list(from_genome.activate([1])) == [first, 2.25]


@pytest.mark.parametrize(("version", "first"), [("0.92", 0), ("2.0", 2.75)])
def test_a_genome_that_shows_its_version_needs_no_flag(version, first):
    champion = evolve.import_champion(*write_bare(genome_of(version, ORPHANED), num_outputs=2))
    assert champion.activate([1])[0] == first


def test_in_1_0_an_unreached_output_silences_what_reads_it():
    genome = genome_of("1.0", [(-1, 7), (1, 7), (7, 0)])
    assert list(evolve.import_champion(write_checkpoint("1.0", [genome], num_outputs=2)).activate([1])) == [0, 0]


@pytest.mark.parametrize(
    ("version", "disabled", "third"), [("1.0", [], 2.25), ("1.0", [(-1, 5)], 3.75), ("1.1", [], 3.75)]
)
def test_a_recurrent_orphan_runs_in_1_0_only_if_a_disabled_link_reaches_it(version, disabled, third):
    genome = genome_of(version, [*ORPHANED, (5, 5)], disabled)
    champion = evolve.import_champion(write_checkpoint(version, [genome], num_outputs=2, feed_forward=False))
    assert [champion.activate([1])[0] for _ in range(3)][2] == third


@pytest.mark.parametrize("links", [ORPHANED, []])
def test_the_version_is_asked_for_when_it_matters_and_the_file_does_not_tell(links):
    with pytest.raises(evolve.InputError, match=r"--neat-version 1\.0 or --neat-version 1\.1"):
        evolve.import_champion(*write_bare(genome_of("1.0", links), num_outputs=2))


def test_the_version_is_not_asked_for_when_all_agree():
    genome = genome_of("1.0", [(-1, 0), (-1, 1), (5, 6)])
    assert list(evolve.import_champion(*write_bare(genome, num_outputs=2)).activate([1])) == [2.25, 2.25]


def test_the_flag_reaches_import_and_training():
    source, config = write_bare(genome_of("1.0", ORPHANED[:2], outputs=1), num_inputs=2)
    cli("import", source, "--neat-config", config, "--neat-version", "1.0.0", "--output", "a.json")
    assert evolve.load("a.json").activate([1, 0])[0] == 2.25
    assert prepare("xor", start=source, neat_version="1.0")[1].spans["edges"].tolist() == [1]
    assert "--neat-version must be" in cli("train", "xor", "--from", source, "--neat-version", "new", status=2).stderr


def constants(version, fitness_by_output):
    """Genomes that each give one output whatever their inputs."""
    return [genome_of(version, [], outputs=1, bias=bias, fitness=value) for bias, value in fitness_by_output.items()]


@pytest.mark.parametrize(("version", "criterion", "best"), [("2.0", "min", 2), ("2.1", "min", 1), ("2.1", "max", 2)])
def test_min_minimises_from_2_1(version, criterion, best):
    genomes = constants(version, {0: 5.0, 1: 1.0, 2: 9.0})
    checkpoint = write_checkpoint(version, genomes, fitness_criterion=criterion)
    assert evolve.import_champion(checkpoint).activate([0])[0] == best
    files = write_bare(genomes, fitness_criterion=criterion)
    assert evolve.import_champion(*files, neat_version=version).activate([0])[0] == best


def test_min_with_no_sign_of_the_version_is_asked_about():
    with pytest.raises(evolve.InputError, match=r"--neat-version 2\.0 or --neat-version 2\.1"):
        evolve.import_champion(*write_bare(constants("2.0", {0: 5.0, 1: 1.0}), fitness_criterion="min"))


def test_keys_of_2_1_are_followed_where_they_can_be():
    newer = "fitness_sharing = normalized\ncompatibility_excess_coefficient = 1.0\ntarget_num_species = 7\n"
    Path("config").write_text(neat_text() + newer)
    config = read_neat_config("config")
    assert config.settings["neat"]["species"] == 7
    assert config.notes == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (neat_text() + "spawn_method = proportional", "spawn_method is a key of neat-python 2.1"),
        (neat_text() + "compatibility_excess_coefficient = 3", "compatibility_excess_coefficient is a key"),
        (neat_text() + "target_num_species = many", "target_num_species: it must be none"),
        (neat_text(fitness_criterion="min") + "spawn_method = smoothed", "min minimises in neat-python 2.1"),
    ],
    ids=range(4),
)
def test_settings_of_2_1_that_cannot_be_followed_are_refused_by_name(text, words):
    Path("config").write_text(text)
    with pytest.raises(evolve.InputError, match=words):
        check("config")


@pytest.mark.parametrize("fitness", [(None, None, None), (1.0, None, None), (math.nan, math.nan, 1.0)])
def test_genomes_with_no_fitness_are_scored_on_the_game(fitness, caplog):
    always_one, best, always_zero = constants("2.0", dict(zip((1, -0.5, 0), fitness, strict=True)))
    best.connections = genome_of("2.0", [(-1, 0), (-2, 0)]).connections  # the inputs' OR, right three times in four
    checkpoint = write_checkpoint("2.0", [always_one, best, always_zero], num_inputs=2)
    with caplog.at_level(logging.WARNING):
        champion = evolve.import_champion(checkpoint, game="xor")
    assert [champion.activate(case)[0] for case in ([0, 0], [0, 1])] == [0, 1]
    assert "scored on the game" in caplog.text
    _, start = prepare("xor", start=checkpoint, settings={"population": 1})
    assert start.spans["edges"].tolist() == [2, 0, 0]


def test_with_no_game_a_lack_of_fitness_is_named(caplog):
    with pytest.raises(evolve.InputError, match=r"2 of the 2 genomes .* no fitness.* --game"):
        evolve.import_champion(write_checkpoint("2.0", constants("2.0", {0: None, 1: math.nan})))
    checkpoint = write_checkpoint("2.0", constants("2.0", {0: math.nan, 1: -3.0, 2: None, 3: -2.0}))
    assert evolve.import_champion(checkpoint).activate([0])[0] == 3
    assert "2 of the 4 genomes" in caplog.text


def test_a_genome_is_found_in_a_dict_or_a_list_of_pairs():
    worse, better = constants("2.0", {1: 1.0, 2: 2.0})
    for contents in {"round": 7, "best": better}, {4: worse, 9: better}, [(4, worse), (9, better)]:
        assert evolve.import_champion(*write_bare(contents)).activate([0])[0] == 2
