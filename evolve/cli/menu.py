"""`evolve` with no command: a menu of the games."""

import click

from evolve.cli import viewing
from evolve.cli.launching import train_demo
from evolve.cli.summaries import report_summary


def open_menu(context: click.Context) -> None:
    """Open the menu, or with no display print the help."""
    from evolve_viewer.window import has_display

    if has_display():
        _offer_games()
    else:
        print(context.get_help())


def _offer_games() -> None:
    """Show the menu after each game that is played or watched, until it is closed or a game is trained."""
    from evolve_viewer.menu import choose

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
