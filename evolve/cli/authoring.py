"""`new` and `check`."""

import re
from pathlib import Path

from click import argument, option

from evolve.cli.arguments import JSON, SETS, parse_sets
from evolve.cli.output import Step, as_argument, next_steps, report, table
from evolve.errors import InputError
from evolve.wording import amount


@argument("name", help="The game's name. Its file is NAME.py.")
@option("--gym", is_flag=True, help="Write a Gymnasium environment, not a compiled game.")
@JSON
def new(name: str, gym: bool = False, as_json: bool = False) -> None:
    """Write a small working game, to make your own from."""
    from evolve.config.presets import PRESETS

    path = Path(f"{name.removesuffix('.py')}.py")
    if not re.fullmatch(r"\w[\w -]*", path.stem):
        raise InputError(f"A game's name may hold letters, digits, spaces, - and _, and {path.stem!r} does not.")
    template = (PRESETS / "templates" / ("environment.py" if gym else "compiled.py")).read_text("utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace("my_game", path.stem))
    except (FileExistsError, FileNotFoundError) as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    steps = [Step(f"evolve check {as_argument(path)}"), Step(f"evolve train {as_argument(path)} --watch")]
    report({"output": str(path)}, f"Wrote {path}.\n\n{next_steps(steps)}", as_json)


@argument("target", metavar="TARGET|NEAT_CONFIG", help="A game, a config, or a neat-python config.")
@SETS
@JSON
def check(target: str, sets: tuple[str, ...], as_json: bool) -> None:
    """Look for faults in a game or a config, before training on it."""
    from evolve.targets import checking

    result = checking.check(target, parse_sets(sets))
    rows: list[tuple[str, object]] = [
        ("inputs", result["inputs"]),
        ("outputs", result["outputs"]),
        ("population", result["population"]),
        ("recurrent", result["recurrent"]),
    ]
    if "steps_per_second" in result:
        rows.append(("steps/s", amount(result["steps_per_second"])))
    rows += [("note", note) for note in result["notes"]]
    report(result, f"{target} passes.\n{table(rows, '  ')}", as_json)
