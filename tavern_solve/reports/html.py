"""Self-contained HTML pages, rendered from the templates in reports/templates/.

A template extends `page.html`. It fills the blocks `title` and `body`, and optionally `style` and `head`.
Every value is escaped unless it is `Markup`, as charts and boards are.
"""

import os
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from markupsafe import Markup

from tavern_solve._util.formatting import format_count
from tavern_solve._util.lazy import jinja2
from tavern_solve._util.outputs import write_output
from tavern_solve.core.game import Game
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    from fractions import Fraction


def format_percent(fraction: float | Fraction, decimals: int = 1) -> str:
    """Format `fraction` as a percentage. Only an exact 0 or 1 is shown as 0% or 100%."""
    resolution = 10.0**-decimals
    if 0 < 100 * fraction < resolution:
        return f"<{resolution:.{decimals}f}%"
    if 100 - resolution < 100 * fraction < 100:
        return f">{100 - resolution:.{decimals}f}%"
    return f"{float(fraction):.{decimals}%}"


def format_list(items: Iterable[object], conjunction: str = "and") -> str:
    """Join `items` as in "a, b and c"."""
    words = list(map(str, items))
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def create_template_environment() -> jinja2.Environment:
    """Create a Jinja environment, with the formatting filters and the global `render_rules`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tavern_solve.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        format_percent=format_percent,
        format_list=format_list,
        format_count=format_count,
        format_thousands="{:,}".format,
    )
    environment.globals["render_rules"] = render_rules
    return environment


_get_environment = cache(create_template_environment)


def render_rules(game: Game) -> Markup:
    """Render the rules in force as `<li>` elements, from templates/rules.html in the game's package.

    Raises:
        InputError: The game's package has no such template.
    """
    return Markup(_load_rules_template(game.package).render(game=game))


@cache
def _load_rules_template(package: str) -> jinja2.Template:
    path = files(package) / "templates" / "rules.html"
    if not path.is_file():
        raise InputError(f"Package {package} has no templates/rules.html, so its rules cannot be printed.")
    return _get_environment().from_string(path.read_text(encoding="utf-8"))


def render_page(template_name: str, /, **context: object) -> str:
    """Render one of the templates in reports/templates/."""
    return _get_environment().get_template(template_name).render(context) + "\n"


def save_page(path: str | os.PathLike[str], page: str) -> None:
    """Write `page` to the HTML file at `path`."""
    write_output(path, "html", page)
