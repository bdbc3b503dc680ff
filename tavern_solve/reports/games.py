"""Games, rules and positions as text."""

from collections.abc import Iterable

from tavern_solve.core.game import Game
from tavern_solve.core.options import Option, format_toml_value
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.reports.text import format_bullets, format_paragraph, format_table, join_sections


def format_games(games: Iterable[Game]) -> str:
    """Format a table of the games' names and summaries."""
    return format_table(["game", "about"], [(game.name, game.summary) for game in games])


def format_rules(game: Game) -> str:
    """Format the game's rulebook and the current value of each option."""
    rulebook = game.rulebook
    options = [_format_option(game, option) for option in game.options]
    house_rule_note = f"House rules change {', '.join(game.house_rules)}. The options below overrule the text."
    return join_sections(
        format_paragraph(f"{game.title}. {game.summary}"),
        format_paragraph(house_rule_note) if game.house_rules else "",
        format_bullets(f"Rules, from {rulebook.source}:", rulebook.rules),
        format_bullets("Our readings, where the source leaves room for interpretation:", rulebook.readings),
        format_bullets("Options (--rule NAME=VALUE):", options) if options else "",
        format_bullets("Notation:", rulebook.notation) if rulebook.notation else "",
    )


def _format_option(game: Game, option: Option) -> str:
    setting = f"{option.name} = {format_toml_value(game.rules[option.name])}"
    if option.name in game.house_rules:
        setting += f" (a house rule; the default is {format_toml_value(option.default)})"
    return f"{setting}. {option.meaning} It may be {option.allowed}."


def format_position(position: TwoPlayerPosition) -> str:
    """Format the position's diagram and its notation."""
    return f"{position.ascii()}\nPosition: {position}"


def format_moves(position: TwoPlayerPosition, moves: Iterable[str] | None = None) -> str:
    """Format `moves`, which default to all legal moves, or the outcome of a finished game."""
    if outcome := position.outcome():
        return f"No moves. {outcome}."
    return format_paragraph(" ".join(sorted(position.legal_moves()) if moves is None else moves))
