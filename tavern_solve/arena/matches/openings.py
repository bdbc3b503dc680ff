"""The positions from which a match's games start. A seed determines one infinite sequence of them."""

import io
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from os import PathLike
from pathlib import Path

from tavern_solve._util.outputs import StrPath
from tavern_solve._util.text import format_value, normalize_input, read_lines
from tavern_solve._util.validation import check_range
from tavern_solve.arena.records.pgn import is_bare_tag, is_tag_line, starts_numbered_game
from tavern_solve.arena.records.record import MAX_LINE_LENGTH, read_records
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.position_list import read_positions
from tavern_solve.core.symmetry import compute_canonical_key
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError, InvalidPositionError

OPENING_KINDS = ("random", "drawn", "start")
DEFAULT_OPENING_PLIES = 4
MAX_OPENING_PLIES = 200

_MAX_FAILED_ATTEMPTS = 200  # consecutive ones, after which the openings of one length count as exhausted
_MAX_EXTRA_PLIES = 20  # by which the default length may grow

type Openings = StrPath | Iterable[TwoPlayerPosition | str]


def generate_openings(
    start: TwoPlayerPosition, openings: Openings, plies: int | None, seed: int, table_directory: str | None
) -> Iterator[TwoPlayerPosition]:
    """Return an infinite iterator of openings, which repeats only when there is no new one. See `match`."""
    game = start.game
    kind = normalize_input(openings).lower() if isinstance(openings, str) else None
    if plies is not None:
        if kind != "random":
            raise InputError(f"opening_plies={plies} applies only to random openings.")
        check_range("opening_plies", plies, 0, MAX_OPENING_PLIES)
    if kind not in ("random", "start") and start != game.start():
        raise InputError(f"The start position '{start}' applies only to the openings `random` and `start`.")
    _check_not_terminal(start)
    if kind == "start" or plies == 0 or (kind == "random" and plies is None and game.has_dice):
        return cycle([start])
    if kind == "random":
        return cycle(_generate_random_openings(start, plies, random.Random(f"{seed} openings")))
    if kind == "drawn":
        if not isinstance(game, BoardGame):
            raise InputError(f"{game.name} has no draws, so openings cannot be `drawn`. Its dice vary the games.")
        return cycle(_generate_drawn_openings(game, table_directory, seed))
    if isinstance(openings, str | PathLike):
        positions = _read_openings(game, openings)
    else:
        positions = _parse_openings(game, openings)
    for position in positions:
        _check_not_terminal(position)
    return cycle(_skip_duplicates(positions, set()))


def _check_not_terminal(position: TwoPlayerPosition) -> None:
    if outcome := position.outcome():
        raise InputError(f"No game can start from {position}, which is over. {outcome}.")


def _skip_duplicates(positions: Iterable[TwoPlayerPosition], seen_keys: set[bytes]) -> Iterator[TwoPlayerPosition]:
    """Yield the positions that are new up to symmetry, and add them to `seen_keys`."""
    for position in positions:
        if (key := compute_canonical_key(position)) not in seen_keys:
            seen_keys.add(key)
            yield position


def _generate_random_openings(
    start: TwoPlayerPosition, plies: int | None, rng: random.Random
) -> Iterator[TwoPlayerPosition]:
    seen_keys: set[bytes] = set()
    for length in [plies] if plies else range(DEFAULT_OPENING_PLIES, DEFAULT_OPENING_PLIES + _MAX_EXTRA_PLIES):
        failed_attempts = 0
        while failed_attempts < _MAX_FAILED_ATTEMPTS:
            position = start
            for _ in range(length):
                if moves := position.legal_moves(start.game.draw_roll(rng)):
                    position = position.play(rng.choice(moves))
            failed_attempts += 1
            for opening in _skip_duplicates([] if position.outcome() else [position], seen_keys):
                failed_attempts = 0
                yield opening
    if not seen_keys:
        yield start


def _generate_drawn_openings(game: BoardGame, table_directory: str | None, seed: int) -> Iterator[TwoPlayerPosition]:
    from tavern_solve.arena.matches.drawn_openings import generate_drawn_batches  # noqa: PLC0415 (start-up time)

    seen_keys: set[bytes] = set()
    for batch in generate_drawn_batches(game, table_directory, seed):
        previous_count = len(seen_keys)
        yield from _skip_duplicates(batch, seen_keys)
        if len(seen_keys) == previous_count:
            break
    if not seen_keys:
        raise InputError(f"The tables of {game.cli_arguments} hold no drawn opening.")


def _read_openings(game: TwoPlayerGame, path: StrPath) -> Sequence[TwoPlayerPosition]:
    if not (expanded_path := Path(path).expanduser()).exists() or expanded_path.is_dir():
        raise InputError(
            f"openings must be {', '.join(OPENING_KINDS)}, a file of positions or a PGN book, "
            f"got {format_value(str(path))}."
        )
    try:
        with expanded_path.open(encoding="utf-8-sig") as file:  # it may be a pipe, so it is read once
            lines = list(read_lines(file, MAX_LINE_LENGTH, "The file", "Break it between moves or positions."))
        buffer = io.StringIO("".join(lines))
        if _is_pgn(game, lines):
            return [record.positions()[-1] for record in read_records(buffer, game, required_options=game.rules)]
        entries = list(read_positions(game, buffer))
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    positions = []
    for line_number, position in entries:
        if isinstance(position, InvalidPositionError):
            raise InvalidPositionError(f"{path}, line {line_number}: {position}")
        positions.append(position)
    return positions


def _is_pgn(game: TwoPlayerGame, lines: Iterable[str]) -> bool:
    """Return True if a PGN tag or a numbered move comes before the first position."""
    for line in map(normalize_input, lines):
        if is_tag_line(line) or starts_numbered_game(line):
            return True
        if game.position_pattern.search(line) and not line.startswith(("#", "%", ";", "{")) and not is_bare_tag(line):
            return False
    return False


def _parse_openings(game: TwoPlayerGame, openings: Iterable[TwoPlayerPosition | str]) -> Sequence[TwoPlayerPosition]:
    positions = [game.position(opening) if isinstance(opening, str) else opening for opening in openings]
    for position in positions:
        game.get_packed_state(position)  # checks that it belongs to `game`
    if not positions:
        raise InputError("openings is an empty list.")
    return positions
