"""`evolve play`: a person plays a game, alone or with a champion."""

from collections.abc import Mapping
from typing import Any

from evolve.champions.loading import arena_for, load, open_game
from evolve.config.presets import preset_names
from evolve.errors import InputError
from evolve.play.duels import Series
from evolve.play.rivals import Rivals
from evolve.play.scores import forget
from evolve_viewer.playing.duel_screen import DuelScreen
from evolve_viewer.playing.match_screen import MatchScreen
from evolve_viewer.window import require_display, run_window


def make_screen(
    game: str, partner: str | None, settings: Mapping[str, Any], adapt: bool = True, afresh: bool = False
) -> MatchScreen | DuelScreen:
    """Return the screen for playing a game, with or against the champion that `partner` names.

    With a partner, the game has the options that the partner was trained on. In a game whose opponents learn from the
    person, `adapt` lets them, and `afresh` first forgets what they have learned.
    """
    arena = open_game(game, settings)
    network = None
    if partner:
        champion = load(partner)
        network = champion.network
        if champion.info.game:
            theirs = arena_for(champion, settings)
            if theirs.name != arena.name:
                raise InputError(f"{partner} plays {theirs.name}, not {arena.name}.")
            arena = theirs
        arena.check_shape(network)
    arena = arena.require_compiled("can be played by hand")
    if not (arena.game.look.control or arena.game.duel):
        raise InputError(f"{game} says nothing of its keys, so it cannot be played by hand.")
    if not (arena.game.duel or arena.game.adaptation):
        return MatchScreen(arena, network)
    network = network or load(game if game in preset_names() else arena.name).network
    if afresh:
        forget(arena.name)
    if arena.game.duel:
        return DuelScreen(Series(arena, network, learning=adapt))
    return MatchScreen(arena, Rivals(game, arena, network, learning=adapt and not partner))


def play(game: str, partner: str | None, settings: Mapping[str, Any], adapt: bool, afresh: bool) -> list[float]:
    """Open the window until it is closed, and return the fitness of each finished match."""
    screen = make_screen(game, partner, settings, adapt, afresh)
    try:
        require_display("Playing needs one.")
        run_window(screen, screen.arena.name)
    finally:
        screen.close()
    return screen.scores
