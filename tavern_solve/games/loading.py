"""`load_game` as users import it, with the static type of each built-in game."""

import os
from typing import TYPE_CHECKING, Literal, overload

from tavern_solve.core import loading
from tavern_solve.core.game import Game

if TYPE_CHECKING:
    from tavern_solve.core.board_game import BoardGame
    from tavern_solve.games.ad_elta_stelpur.game import AdEltaStelpur
    from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu
    from tavern_solve.games.feathers.game import Feathers
    from tavern_solve.games.hazard.game import Hazard

type _BoardGameName = Literal["merrils", "nine-mens-morris", "halatafl", "malnirala"]


@overload
def load_game(game: _BoardGameName, /, **rules: object) -> BoardGame: ...
@overload
def load_game(game: Literal["hazard"], /, **rules: object) -> Hazard: ...
@overload
def load_game(game: Literal["feathers"], /, **rules: object) -> Feathers: ...
@overload
def load_game(game: Literal["ad-elta-stelpur"], /, **rules: object) -> AdEltaStelpur: ...
@overload
def load_game(game: Literal["ahnu-and-dhivu"], /, **rules: object) -> AhnuAndDhivu: ...
@overload
def load_game(game: str | os.PathLike[str], /, **rules: object) -> Game: ...
def load_game(game: str | os.PathLike[str], /, **rules: object) -> Game:
    """Create a game under a set of rules.

    Args:
        game: A name from `game_names()`, or the path of a TOML file of house rules.
        **rules: Rule options. They override those of a house-rules file.

    Returns:
        The game.

    Raises:
        InvalidRulesError: The game or an option is unknown, or an option's value is invalid.
    """
    return loading.load_game(game, **rules)
