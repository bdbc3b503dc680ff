"""Renders the templates in explorer/templates/, which may extend those of the reports."""

import re
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader
from markupsafe import Markup, escape

from tavern_solve._util.formatting import format_duration, format_size
from tavern_solve.core.game import Game
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.explorer.state import get_app_state
from tavern_solve.explorer.urls import build_path, build_query, build_url, format_rule_value
from tavern_solve.reports.html import create_template_environment

_SECTION_TITLES = {"": "Board", "setup": "Set up", "puzzles": "Puzzles", "tables": "Tables", "rules": "Rules"}
_STAKE_SECTION_TITLES = {"": "Odds", "rules": "Rules"}
_BOARD_PAGE_TEMPLATES = ("page.html", "page.css", "explorer/base.html", "explorer/macros.html", "explorer/board.html")


def render_explorer_page(template_name: str, game: Game | None = None, section: str = "", /, **context: object) -> str:
    """Render templates/`template_name`.html. `section` is the current entry of the game's navigation bar."""
    template = _get_environment().get_template(f"explorer/{template_name}.html")
    page = template.render(
        game=game,
        section=section,
        section_titles=_STAKE_SECTION_TITLES if isinstance(game, StakeGame) else _SECTION_TITLES,
        has_puzzles=bool(get_app_state().puzzles),
        **context,
    )
    return page + "\n"


def compile_board_templates() -> None:
    """Compile the board page's templates, so that the first request is as fast as later ones."""
    for name in _BOARD_PAGE_TEMPLATES:
        _get_environment().get_template(name)


@cache
def _get_environment() -> Environment:
    explorer_loader = PrefixLoader({"explorer": PackageLoader("tavern_solve.explorer")})
    environment = create_template_environment()
    environment.loader = ChoiceLoader([explorer_loader, PackageLoader("tavern_solve.reports")])
    environment.globals.update(
        build_url=build_url,
        build_path=build_path,
        render_hidden_fields=_render_hidden_fields,
        render_message=_render_message,
        format_rule_value=format_rule_value,
        format_size=format_size,
        format_duration=format_duration,
    )
    return environment


def _render_hidden_fields(game: Game, /, **params: object) -> Markup:
    field = Markup('<input type="hidden" name="{}" value="{}">')
    return Markup().join(field.format(name, value) for name, value in build_query(game, params).items())


def _render_message(message: str) -> Markup:
    """Escape an error message, and convert its backtick spans to `<code>`."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(message)))
