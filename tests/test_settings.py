import os
from pathlib import Path

import pytest
from support import cli, cli_json, prepare

import evolve
from evolve.cli.arguments import parse_sets
from evolve.config.durations import parse_duration
from evolve.config.presets import preset_names

CONFIG = """# naïve settings
game = "survive-line-hard"
seed = 1
population = 33

[neat.bias]
rate = 0.5

[stop]
time = "8h"
"""


def test_every_fault_is_reported_at_once_with_the_nearest_name():
    sets = ["populaton=3", "episodes=0", "neat.add_nod=1", "options.vison=rows", "options.vision=piont", "look_ahead=3"]
    sets += ["stop.time=soon", "neat.weight.power=nan", "network.activation=tahn", "seed=true", "algorithm=naet"]
    message = cli("train", "survive-line", *(f"--set={pair}" for pair in sets), status=2).stderr
    assert all(f"\n  {pair.partition('=')[0]}: " in message for pair in sets)
    assert all(
        f"'{name}'" in message
        for name in ("population", "add_node", "vision", "point", "options.look_ahead", "tanh", "neat")
    )
    assert "Traceback" not in message
    assert not Path("checkpoints").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"population": 10**7},
        {"episodes": 10**5},
        {"population": 10**6, "episodes": 1000},
        {"algorithm": "mutation", "network.hidden": [2000, 2000]},
        {"algorithm": "mutation", "network.hidden": [900, 900], "population": 1000},
        {"algorithm": "es", "population": 1},
        {"algorithm": "cma", "population": 2},
        {"algorithm": "cma", "network.hidden": [64, 64]},
        {"neat.start_hidden": 2048},
        {"neat": 3},
        {"options": "x"},
    ],
)
def test_limits_are_refused_by_key(settings):
    with pytest.raises(evolve.InputError, match="|".join(f"{key}:" for key in settings)):
        prepare("pendulum", settings=settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_from_a_windows_editor_reads_the_same(encoding):
    Path("clean.toml").write_text(CONFIG, "utf-8")
    Path("saved.TOML").write_text(CONFIG, encoding, newline="\r\n")
    config = prepare("saved.TOML")[0].config
    assert config == prepare("clean.toml")[0].config
    assert (config.population, config.options["inertia"] > 0, config.stop.solved) == (33, True, False)
    assert config.neat.bias == prepare("xor")[0].config.neat.bias.model_copy(update={"rate": 0.5})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("game = pendulum", "line 1"),
        ("population = 3", "must name its game"),
        ('game = "pendulm"', "'pendulum'"),
        ("#" * 2**25, "limit"),
    ],
    ids=["syntax", "no game", "misspelt game", "huge"],
)
def test_bad_config_files(text, words):
    Path("c.toml").write_text(text)
    with pytest.raises(evolve.InputError, match=words):
        prepare("c.toml")


def test_values_and_times_as_people_type_them():
    typed = parse_sets(
        ["a=30", "b = point", "c=[8, 8]", "d=8,8", "e=True", "f=.5", "g=[relu,tanh]", "h=8h", "i=C:\\x.png"]
    )
    assert list(typed.values()) == [30, "point", [8, 8], [8, 8], True, 0.5, ["relu", "tanh"], "8h", "C:\\x.png"]
    assert [parse_duration(text) for text in ("90", "1h30m", "1.5 Hours", "2d", "1m 5s")] == [
        90,
        5400,
        5400,
        172800,
        65,
    ]


def test_the_commands_give_the_promised_json():
    summary = cli_json("train", "xor", "--seed", 1)
    assert {"run", "game", "algorithm", "seed", "population", "generations", "evaluations", "steps", "seconds"} < set(
        summary
    )
    assert (summary["state"], summary["stop_reason"]) == ("stopped", "solved")
    assert {"generation", "fitness", "validation"} < set(summary["champion"])
    assert cli_json("status") == summary == evolve.Run.find().summary()
    assert "stagnation" in cli("status").stdout
    assert cli_json("eval")["success_rate"] == 1
    assert [game["name"] for game in cli_json("games")["games"]] == preset_names()
    assert "train" in cli().stdout
    assert "no run" in cli("resume", "nowhere", status=2).stderr


def test_status_and_help_load_nothing_heavy():
    evolve.train("xor", "a", generations=2)
    for arguments in ["status", "a"], ["--help"]:
        imports = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert " click" in imports
        assert not any(f" {name}\n" in imports for name in ("numpy", "numba", "pygame"))
