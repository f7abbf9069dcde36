"""`eval`, `export`, `import` and `games`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evolve.cli.arguments import GameCode, Generation, Json, NeatConfig, NeatVersion, Player, Sets, Workers, parse_sets
from evolve.cli.output import report, table
from evolve.wording import figure, share

if TYPE_CHECKING:
    from evolve.champions.evaluation import Evaluation
    from evolve.play.scores import PersonalRecord


class Format(StrEnum):
    JSON = "json"
    PYTHON = "python"
    NEAT_PYTHON = "neat-python"
    CSV = "csv"


def evaluate(
    source: Player = None,
    generation: Generation = None,
    player: Annotated[str | None, Option(metavar="BASELINE", help="Score this scripted player instead.")] = None,
    episodes: Annotated[int, Option(metavar="N", help="How many episodes to play.")] = 200,
    seed: Annotated[int, Option(metavar="N", help="Picks another set of episodes.")] = 0,
    sets: Sets = None,
    game: GameCode = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Score a champion on episodes that no run has trained or been chosen on."""
    from evolve.champions import evaluation
    from evolve.cli.progress import showing_share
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


def export(
    kind: Annotated[Format, Option("--format", help="csv is the run's history. The others are its champion.")],
    output: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    source: Player = None,
    generation: Generation = None,
    as_json: Json = False,
) -> None:
    """Write a champion, or a run's history, to a file."""
    from evolve.champions import exporting

    exporting.export(source, kind.value, output, generation=generation)
    report({"output": str(output), "format": kind.value}, f"Wrote {output}.", as_json)


def import_network(
    source: Annotated[str, Argument(metavar="FILE", help="A neat-python JSON network, pickle or checkpoint.")],
    output: Annotated[Path, Option(metavar="CHAMPION", help="The champion file to write.")],
    neat_config: NeatConfig = None,
    neat_version: NeatVersion = None,
    game: Annotated[str | None, Option(metavar="TARGET", help="The game that it plays.")] = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Make a champion from a neat-python file. Nothing in a pickle is ever run."""
    from evolve.champions.importing import import_champion
    from evolve.storage.outputs import check_output

    check_output(output, inputs=[source, neat_config])
    champion = import_champion(
        source, neat_config=neat_config, game=game, settings=parse_sets(sets), neat_version=neat_version
    )
    champion.save(output)
    network = champion.network
    shape = {"inputs": network.inputs, "outputs": network.outputs, "recurrent": network.recurrent}
    report({"output": str(output), **shape}, f"Wrote {output}.", as_json)


def games(as_json: Json = False) -> None:
    """List the games and their presets."""
    from evolve.targets.catalogue import catalogue

    entries = catalogue()
    rows = [
        (entry["name"], entry["inputs"], entry["outputs"], ", ".join(entry["baselines"]), entry["summary"])
        for entry in entries
    ]
    report({"games": entries}, table([("name", "inputs", "outputs", "baselines", ""), *rows]), as_json)
