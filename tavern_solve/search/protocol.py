"""Parses the commands of UGI (github.com/kz04px/cutegames) and UCI.

UCI requires that unknown tokens be ignored, so they are passed to an `on_error` callback and parsing goes on. A
`position` or `setoption` that is still malformed raises InputError. `go` never does, because it must get a `bestmove`.
"""

from collections.abc import Callable, Container
from typing import NamedTuple

from tavern_solve._util.text import format_value
from tavern_solve._util.validation import MAX_SECONDS
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.errors import InputError
from tavern_solve.search.limits import MAX_DEPTH, MAX_NODES, Limits
from tavern_solve.search.searcher import DEFAULT_LIMITS

MOVES_TO_GO = 25  # assumed when the clock must last the whole game

_UCI_CLOCK_KEYWORDS = {"wtime": "p1time", "btime": "p2time", "winc": "p1inc", "binc": "p2inc"}
_INTEGER_KEYWORDS = ("p1time", "p2time", "p1inc", "p2inc", "movestogo", "movetime", "depth", "nodes", "mate")
_FLAG_KEYWORDS = ("infinite", "ponder")
_GO_KEYWORDS = (*_INTEGER_KEYWORDS, *_FLAG_KEYWORDS, "searchmoves")

type ErrorCallback = Callable[[object], None]


class GoCommand(NamedTuple):
    """An infinite search answers only after `stop`. Pondering answers after `stop`, or `ponderhit` and `limits`."""

    limits: Limits
    is_infinite: bool
    is_pondering: bool
    search_moves: list[str]


def skip_unknown_tokens(tokens: list[str], keywords: Container[str], on_error: ErrorCallback) -> list[str]:
    """Return `tokens` from the first of `keywords` on, and report the tokens before it."""
    index = next((index for index, token in enumerate(tokens) if token.lower() in keywords), len(tokens))
    _report_unknown_tokens(tokens[:index], on_error)
    return tokens[index:]


def _report_unknown_tokens(tokens: list[str], on_error: ErrorCallback) -> None:
    if tokens:
        on_error(f"Ignored unknown input {format_value(' '.join(tokens))}.")


def parse_position(game: BoardGame, tokens: list[str], on_error: ErrorCallback) -> list[Position]:
    """Parse the arguments of `position`, and return every position of the game so far."""
    lowercase_tokens = [token.lower() for token in tokens]
    split_index = lowercase_tokens.index("moves") if "moves" in lowercase_tokens else len(tokens)
    source, *arguments = skip_unknown_tokens(tokens[:split_index], ("startpos", "fen"), on_error) or [""]
    if source.lower() == "startpos":
        _report_unknown_tokens(arguments, on_error)
        positions = [game.start()]
    elif arguments:
        positions = [game.position(" ".join(arguments))]
    else:
        raise InputError("Write `position startpos` or `position fen POSITION`, and then any `moves ...`.")
    for move in tokens[split_index + 1 :]:
        positions.append(positions[-1].play(move))
    return positions


def parse_go(
    position: Position, tokens: list[str], is_first_player: bool, overhead_ms: int, on_error: ErrorCallback
) -> GoCommand:
    """Parse the arguments of `go`, reporting and ignoring those that are unknown or invalid."""
    arguments: dict[str, int] = {}
    flags: set[str] = set()
    search_moves: list[str] = []
    for keyword, values in _group_go_arguments(tokens):
        if keyword == "searchmoves":
            search_moves += _filter_legal_moves(position, values, on_error)
            continue
        if keyword in _FLAG_KEYWORDS:
            flags.add(keyword)
        elif keyword in _INTEGER_KEYWORDS:
            try:
                arguments[keyword] = _parse_go_integer(keyword, values.pop(0) if values else "")
            except InputError as error:
                on_error(error)
        _report_unknown_tokens(values, on_error)

    limits = _compute_limits(arguments, "p1" if is_first_player else "p2", overhead_ms)
    is_pondering = "ponder" in flags
    has_no_limit_arguments = set(map(str.lower, tokens)) <= {"ponder", "searchmoves", *search_moves}
    if "infinite" in flags or has_no_limit_arguments:
        return GoCommand(Limits(depth=MAX_DEPTH), True, is_pondering, search_moves)
    if not limits:  # the sender meant to give one, so it will never send `stop`
        on_error(f"`go` has no valid limit for the side to move, so the limit is {DEFAULT_LIMITS.time} s.")
    return GoCommand(limits or DEFAULT_LIMITS, False, is_pondering, search_moves)


def _group_go_arguments(tokens: list[str]) -> list[tuple[str, list[str]]]:
    """Pair each keyword with the tokens that follow it. Tokens before the first keyword get the keyword ""."""
    groups: list[tuple[str, list[str]]] = [("", [])]
    for token in map(str.lower, tokens):
        if (keyword := _UCI_CLOCK_KEYWORDS.get(token, token)) in _GO_KEYWORDS:
            groups.append((keyword, []))
        else:
            groups[-1][1].append(token)
    return groups


def _filter_legal_moves(position: Position, moves: list[str], on_error: ErrorCallback) -> list[str]:
    legal_moves = []
    for move in moves:
        try:
            position.play(move)
        except InputError as error:
            on_error(error)
        else:
            legal_moves.append(move)
    return legal_moves


def _parse_go_integer(keyword: str, text: str) -> int:
    value = parse_integer(keyword, text)
    if value < 0 and keyword not in ("p1time", "p2time"):  # a clock may have run out
        raise InputError(f"{keyword} cannot be {value}.")
    return value


def _compute_limits(arguments: dict[str, int], player: str, overhead_ms: int) -> Limits:
    times_ms: list[float] = [arguments["movetime"]] if "movetime" in arguments else []
    if f"{player}time" in arguments:
        remaining_ms = max(arguments[f"{player}time"] - overhead_ms, 0)
        moves_to_go = min(arguments.get("movestogo") or MOVES_TO_GO, MOVES_TO_GO)
        times_ms.append(min(remaining_ms / moves_to_go + 0.8 * arguments.get(f"{player}inc", 0), remaining_ms / 2))
    depths = [arguments["depth"]] if "depth" in arguments else []
    depths += [4 * arguments["mate"] + 4] if "mate" in arguments else []  # reductions hide a win at its own depth
    return Limits(
        min(min(times_ms) / 1000, MAX_SECONDS) if times_ms else None,
        min(*depths, MAX_DEPTH) if depths else None,
        min(arguments["nodes"], MAX_NODES) if "nodes" in arguments else None,
    )


def parse_option(tokens: list[str], on_error: ErrorCallback) -> tuple[str, str]:
    """Parse the arguments of `setoption`, and return the name in lower case and the value."""
    tokens = skip_unknown_tokens(tokens, ("name",), on_error)
    lowercase_tokens = [token.lower() for token in tokens]
    split_index = lowercase_tokens.index("value") if "value" in lowercase_tokens else len(tokens)
    if split_index < 2:
        raise InputError("Write `setoption name NAME value VALUE`.")
    return " ".join(lowercase_tokens[1:split_index]), " ".join(tokens[split_index + 1 :])


def parse_integer(name: str, text: str) -> int:
    """Parse the value of the argument `name`, clamped to the range of a node count."""
    try:
        return max(-MAX_NODES, min(int(text), MAX_NODES))
    except ValueError:
        raise InputError(f"{name} needs a whole number, not {format_value(text)}.") from None
