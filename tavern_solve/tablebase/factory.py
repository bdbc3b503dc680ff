"""Opens the right kind of tablebase for a game."""

from typing import TypedDict, Unpack, overload

from tavern_solve._util.progress import Progress
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Game
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.registry import get_component
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.tablebase.base import BaseTablebase, TablesLocation
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.partition import Partition
from tavern_solve.tablebase.probability.partition import RacePartition
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

_CLASSES_BY_CODING: dict[str, type[BaseTablebase]] = {
    BoardPartition.coding: Tablebase,
    RacePartition.coding: RaceTablebase,
}


class TablebaseOptions(TypedDict, total=False):
    """The keyword arguments of `BaseTablebase`."""

    threads: int | None
    memory: int | None
    progress: Progress | None
    build_seconds: float


@overload
def open_tablebase(
    game: BoardGame, tables: TablesLocation = None, *, reuse: bool = False, **options: Unpack[TablebaseOptions]
) -> Tablebase: ...
@overload
def open_tablebase(
    game: RaceGame, tables: TablesLocation = None, *, reuse: bool = False, **options: Unpack[TablebaseOptions]
) -> RaceTablebase: ...
@overload
def open_tablebase(
    game: Game, tables: TablesLocation = None, *, reuse: bool = False, **options: Unpack[TablebaseOptions]
) -> BaseTablebase: ...
def open_tablebase(
    game: Game, tables: TablesLocation = None, *, reuse: bool = False, **options: Unpack[TablebaseOptions]
) -> BaseTablebase:
    """Open the tablebase of the class that reads the game's cell coding.

    Args:
        game: The game.
        tables: The directory of all tables, or a tablebase in that directory.
        reuse: If `tables` is a tablebase of `game`, return it as it is, and ignore `options`.
        **options: The keyword arguments of `BaseTablebase`.

    Raises:
        InputError: The game has no tables.
    """
    if not isinstance(game, TwoPlayerGame):
        raise game.make_unsupported_error("tables")
    tablebase_class = _CLASSES_BY_CODING[get_component(game, Partition).coding]
    create = tablebase_class.reuse_or_create if reuse else tablebase_class
    return create(game, tables, **options)
