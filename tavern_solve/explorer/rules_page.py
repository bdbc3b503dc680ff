"""The rules page, with a form for house rules."""

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from tavern_solve.core.options import BooleanOption, ChoiceOption, IntegerOption, Option
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.urls import build_url, load_requested_game
from tavern_solve.reports.boards import render_board

blueprint = Blueprint("rules", __name__)


@blueprint.get("/<game:name>/rules")
def show_rules(name: str) -> ResponseReturnValue:
    """Render the rules in force. The form's `use` button redirects to the game's main page under its rules."""
    game = load_requested_game(name)
    if "use" in request.args:
        return redirect(build_url(game))
    diagram = render_board(game.start()) if isinstance(game, TwoPlayerGame) else None
    choices = {option.name: _list_choices(option) for option in game.options}
    return render_explorer_page("rules", game, "rules", diagram=diagram, choices=choices)


def _list_choices(option: Option) -> list[str]:
    """Return the entries of the option's drop-down list, or none for a text input."""
    if isinstance(option, IntegerOption):
        return list(map(str, range(option.minimum, option.maximum + 1)))
    if isinstance(option, ChoiceOption):
        return list(option.choices)
    return ["true", "false"] if isinstance(option, BooleanOption) else []
