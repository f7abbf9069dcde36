"""`eval`, `export`, `import` and `games`."""

from pathlib import Path
from typing import TYPE_CHECKING

from click import Choice, argument, option

from evolve.cli.arguments import (
    GAME_CODE,
    GENERATION,
    JSON,
    NEAT_CONFIG,
    NEAT_VERSION,
    PLAYER,
    SETS,
    WORKERS,
    parse_sets,
)
from evolve.cli.output import report, table
from evolve.cli.progress import showing_share
from evolve.storage.outputs import check_output
from evolve.wording import figure, share

if TYPE_CHECKING:
    from evolve.champions.evaluation import Evaluation
    from evolve.play.scores import PersonalRecord


@PLAYER
@GENERATION
@option("--player", metavar="BASELINE", help="Score this scripted player instead.")
@option("--episodes", default=200, show_default=True, metavar="N", help="How many episodes to play.")
@option("--seed", default=0, show_default=True, metavar="N", help="Picks another set of episodes.")
@SETS
@GAME_CODE
@WORKERS
@JSON
def evaluate(
    source: str | None,
    generation: int | None,
    player: str | None,
    episodes: int,
    seed: int,
    sets: tuple[str, ...],
    game: str | None,
    workers: int | None,
    as_json: bool,
) -> None:
    """Score a champion on episodes that no run has trained or been chosen on."""
    from evolve.champions import evaluation
    from evolve.play.scores import personal_record

    with showing_share("Playing") as progress:
        result = evaluation.evaluate(
            source,
            generation=generation,
            player=player,
            episodes=episodes,
            seed=seed,
            settings=parse_sets(sets),
            game=game,
            workers=workers,
            progress=progress,
        )
    person = personal_record(result["game"], result["options"])
    report({**result, "person": person}, _describe_evaluation(result, person), as_json)


def _describe_evaluation(result: "Evaluation", person: "PersonalRecord | None") -> str:
    player = result["player"]
    if result["generation"] is not None:
        player = f"the network of generation {result['generation']:,}"
    played = f"{result['episodes']:,} unseen episodes"
    if result["fixed_start"]:
        played = "its one fixed start, which is also the episode that training plays"
    rows = _score_rows(result)
    if person:
        scores = f"mean {figure(person['mean'])}, best {figure(person['best'])}"
        rows.append(("you", f"{scores}, in {person['games']} games"))
    return f"{result['game']}, played by {player}, on {played}:\n{table(rows, '  ')}"


def _score_rows(result: "Evaluation") -> list[tuple[str, str]]:
    mean = figure(result["mean"])
    if result["stdev"]:
        interval = f"95% interval {figure(result['low'])} to {figure(result['high'])}"
        rows = [("mean", f"{mean} ({interval})"), ("stdev", figure(result["stdev"]))]
    elif result["episodes"] - result["invalid"] > 1:
        rows = [("mean", mean), ("stdev", "0: every episode gave the same score")]
    else:
        rows = [("mean", mean)]
    rows.append(("success", share(result["success_rate"])))
    for name, value in result["metrics"].items():
        text = figure(value)
        quartiles = result["quartiles"].get(name)
        if quartiles and result["episodes"] > 1:
            text += f" (least / quartiles / most: {' / '.join(map(figure, quartiles))})"
        rows.append((name, text))
    if result["invalid"]:
        rows.append(("invalid", f"{result['invalid']:,} episodes had no finite score, and are left out"))
    return rows


@PLAYER
@option(
    "--format",
    "kind",
    type=Choice(["json", "python", "neat-python", "csv"]),
    required=True,
    help="csv is the run's history. The others are its champion.",
)
@option("--output", type=Path, required=True, metavar="FILE", help="The file to write.")
@GENERATION
@JSON
def export(source: str | None, kind: str, output: Path, generation: int | None, as_json: bool) -> None:
    """Write a champion, or a run's history, to a file."""
    from evolve.champions import exporting

    exporting.export(source, kind, output, generation=generation)
    report({"output": str(output), "format": kind}, f"Wrote {output}.", as_json)


@argument("source", metavar="FILE", help="A neat-python JSON network, pickle or checkpoint.")
@option("--output", type=Path, required=True, metavar="CHAMPION", help="The champion file to write.")
@NEAT_CONFIG
@NEAT_VERSION
@option("--game", metavar="TARGET", help="The game that it plays.")
@SETS
@JSON
def import_network(
    source: str,
    output: Path,
    neat_config: str | None,
    neat_version: str | None,
    game: str | None,
    sets: tuple[str, ...],
    as_json: bool,
) -> None:
    """Make a champion from a neat-python file. Nothing in a pickle is ever run."""
    from evolve.champions.importing import import_champion

    check_output(output, inputs=[source, neat_config])
    champion = import_champion(
        source, neat_config=neat_config, game=game, settings=parse_sets(sets), neat_version=neat_version
    )
    champion.save(output)
    network = champion.network
    shape = {"inputs": network.inputs, "outputs": network.outputs, "recurrent": network.recurrent}
    report({"output": str(output), **shape}, f"Wrote {output}.", as_json)


@JSON
def games(as_json: bool) -> None:
    """List the games and their presets."""
    from evolve.targets.catalogue import catalogue

    entries = catalogue()
    rows = [
        (entry["name"], entry["inputs"], entry["outputs"], ", ".join(entry["baselines"]), entry["summary"])
        for entry in entries
    ]
    report({"games": entries}, table([("name", "inputs", "outputs", "baselines", ""), *rows]), as_json)
