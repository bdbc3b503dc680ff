"""The puzzle pages, for puzzles that are generated from a seed or were supplied at start-up."""

from collections.abc import Mapping
from typing import NamedTuple

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

import tavern_solve
from tavern_solve._util.text import format_value
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.explorer.interactive_board import BoardView, list_click_paths, list_sorted_moves
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.state import GameContext, get_app_state
from tavern_solve.explorer.urls import (
    MAX_SEED,
    build_query,
    build_url,
    encode_url,
    generate_seed,
    get_choice_param,
    get_int_param,
    get_text_param,
    load_requested_game,
)
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.reports.presentation import get_presentation

GENERATION_TIMEOUT_SECONDS = 3

_MAX_CACHED_PUZZLES = 200
_PUZZLES_PER_PAGE = 200


class _PuzzleKind(NamedTuple):
    label: str
    goal: str
    depth: int | None = None


_BOARD_PUZZLE_KINDS = {
    "any": _PuzzleKind("Any win", "win"),
    **{f"win{moves}": _PuzzleKind(f"Win in {moves} moves", "win", 2 * moves - 1) for moves in (2, 3, 4)},
    "save": _PuzzleKind("The only saving move", "save"),
}

blueprint = Blueprint("puzzles", __name__)


@blueprint.get("/puzzles")
def show_puzzle_list() -> str:
    """Render one page of the supplied puzzles, starting at the 1-based index `from`."""
    puzzles = get_app_state().puzzles
    start = get_int_param("from", 1, max(len(puzzles), 1)) or 1
    next_start = start + _PUZZLES_PER_PAGE
    return render_explorer_page(
        "puzzle_list",
        entries=list(enumerate(puzzles[start - 1 : next_start - 1], start)),
        next_start=next_start if next_start <= len(puzzles) else None,
    )


@blueprint.get("/puzzles/<int(max=999999999):ordinal>")
def show_supplied_puzzle(ordinal: int) -> ResponseReturnValue:
    """Render the supplied puzzle with the 1-based index `ordinal`."""
    puzzles = get_app_state().puzzles
    if not 1 <= ordinal <= len(puzzles):
        raise NotFound(f"There is no puzzle {ordinal}. The explorer was given {len(puzzles)}.")
    next_url = f"/puzzles/{ordinal + 1}" if ordinal < len(puzzles) else "/puzzles"
    return _show_puzzle(puzzles[ordinal - 1], {}, next_url=next_url, ordinal=ordinal, kinds={}, kind=None)


@blueprint.route("/<two_player_game:name>/puzzles", methods=["GET", "POST"])
def show_generated_puzzle(name: str) -> ResponseReturnValue:
    """Render the puzzle for the request's `seed` and `kind`. A POST first builds the tables that puzzles need."""
    context = get_app_state().get_context(load_requested_game(name))
    game = context.game
    seed = get_int_param("seed", 0, MAX_SEED)
    kinds = {} if game.has_dice else _BOARD_PUZZLE_KINDS
    kind = get_choice_param("kind", kinds) if kinds else None
    url = build_url(game, "puzzles", kind=kind, seed=generate_seed() if seed is None else seed)
    if request.method == "POST":
        context.build_slices(context.puzzle_endings)
    if seed is None or request.method == "POST":
        return redirect(url, 303)

    next_url = build_url(game, "puzzles", kind=kind, seed=(seed + 1) % MAX_SEED)
    navigation = {"next_url": next_url, "kinds": kinds, "kind": kind}
    try:
        puzzle = _generate_puzzle(context, seed, kind)
    except MissingTableError as error:
        offer = context.create_endings_offer()
        return render_explorer_page(
            "no_puzzle", game, "puzzles", missing_reason=str(error), offer=offer, url=url, **navigation
        )
    if puzzle is None:
        return render_explorer_page("no_puzzle", game, "puzzles", missing_reason=None, **navigation)
    return _show_puzzle(puzzle, build_query(game, {"kind": kind, "seed": seed}), ordinal=None, **navigation)


def _generate_puzzle(context: GameContext, seed: int, kind: str | None) -> Puzzle | None:
    """Return the cached or newly generated puzzle, or None after GENERATION_TIMEOUT_SECONDS."""
    cache = context.puzzle_cache
    if (seed, kind) not in cache:
        goal, depth = (None, None) if context.game.has_dice else _BOARD_PUZZLE_KINDS[kind or "any"][1:]
        puzzles = tavern_solve.make_puzzles(
            context.game,
            1,
            goal=goal,
            depth=depth,
            seed=seed,
            tables=context.tables,
            threads=1,
            seconds=GENERATION_TIMEOUT_SECONDS,
        )
        if not puzzles:
            return None
        if len(cache) >= _MAX_CACHED_PUZZLES:
            del cache[next(iter(cache))]
        cache[seed, kind] = puzzles[0]
    return cache[seed, kind]


def _show_puzzle(puzzle: Puzzle, puzzle_query: Mapping[str, str], **template_context: object) -> ResponseReturnValue:
    """Render `puzzle`, which `puzzle_query` identifies, or redirect after judging the move in `play`.

    The parameter `moves` holds the solver's correct moves so far, and `tried` the last incorrect one.
    """
    game = puzzle.game
    turns = puzzle.questions()
    solver_moves = (get_text_param("moves") or "").split()
    if solver_moves and not puzzle.judge(solver_moves).correct:
        raise InputError(f"moves {format_value(' '.join(solver_moves))} do not lead to this puzzle's solution.")
    is_solved = len(solver_moves) == len(turns)
    query = {**puzzle_query, **({"moves": " ".join(solver_moves)} if solver_moves else {})}

    def build_puzzle_url(**overrides: str) -> str:
        return encode_url(request.path, query | overrides)

    turn_position, roll, _ = turns[min(len(solver_moves), len(turns) - 1)]
    if "play" in request.args and not is_solved:
        move, _ = game.make_move(turn_position, request.args["play"], roll)
        if puzzle.judge([*solver_moves, move]).correct:
            return redirect(build_puzzle_url(moves=" ".join([*solver_moves, move])))
        return redirect(build_puzzle_url(tried=move))

    line = list(puzzle.solution[: 2 * len(solver_moves)])
    if is_solved:  # the last move may be an accepted alternative
        line[-1] = game.make_move(turn_position, solver_moves[-1])[0]
    last_move = (puzzle.positions()[len(line) - 1], line[-1]) if line else None
    position = last_move[0].play(last_move[1]) if last_move else puzzle.position
    moves = [] if is_solved else list_sorted_moves(position, roll)
    explored_line = line if is_solved else puzzle.solution
    return render_explorer_page(
        "puzzle",
        game,
        "puzzles",
        puzzle=puzzle,
        position=position,
        board=BoardView.from_position(position, last_move, puzzle.position.turn == get_presentation(game).flipped_side),
        moves=moves,
        click_paths=[] if is_solved else list_click_paths(position, roll, moves),
        line=line,
        is_solved=is_solved,
        incorrect_move=get_choice_param("tried", moves),
        revealed=get_choice_param("show", ("hint", "solution")),
        action=request.path,
        query=query,
        build_puzzle_url=build_puzzle_url,
        explore_url=build_url(game, position=puzzle.position, moves=" ".join(explored_line), at=0),
        **template_context,
    )
