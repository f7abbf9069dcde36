"""`evolve` with no command: the version, or a menu of the games."""

from typing import Annotated

from typer import Context, Option


def menu(context: Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """With no command, open a menu of the games."""
    if version:
        from importlib import metadata

        print(metadata.version("evolve-arena"))
        context.exit()
    if context.invoked_subcommand:
        return
    from evolve_viewer.window import has_display

    if has_display():
        _offer_games()
    else:
        print(context.get_help())


def _offer_games() -> None:
    """Show the menu after each game that is played or watched, until it is closed or a game is trained."""
    from evolve_viewer.menu import choose

    from evolve.cli import viewing
    from evolve.cli.launching import train_demo
    from evolve.cli.summaries import report_summary

    choice = choose()
    while choice:
        if choice.action == "evolve":
            report_summary(train_demo(choice.game, windowed=True), as_json=False)
            return
        if choice.action == "play":
            viewing.play(choice.game)
        else:
            viewing.watch(choice.game)
        choice = choose(choice.game)
