"""The board page: analyse a position, or play against the program."""

from contextlib import suppress
from random import Random

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from tavern_solve.arena.players.base import Turn
from tavern_solve.arena.players.specs import make_player
from tavern_solve.core.race_game import PASS
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import InputError, MissingTableError, TavernError
from tavern_solve.explorer.interactive_board import BoardView, list_click_paths, list_sorted_moves
from tavern_solve.explorer.move_values import DEFAULT_LIMITS, LONG_LIMITS, Assessment, assess_position
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.session import PLAYER_SPECS, GameSession
from tavern_solve.explorer.state import BuildOffer, GameContext, get_app_state
from tavern_solve.explorer.urls import generate_seed, get_int_param, load_requested_game
from tavern_solve.reports.presentation import get_presentation
from tavern_solve.tablebase.ranking import list_equivalent_moves

blueprint = Blueprint("board", __name__)


@blueprint.route("/<two_player_game:name>", methods=["GET", "POST"])
def show_board(name: str) -> ResponseReturnValue:
    """Render the board. A form's action, or a POST that builds the position's tables, redirects to the result."""
    context = get_app_state().get_context(load_requested_game(name))
    session = GameSession.from_request(context.game)
    if request.method == "POST":
        if context.find_missing_strategy(session.position):
            context.build_strategy()
        else:
            context.build_slices(_list_required_slices(context, session.position))
        return redirect(session.build_url(), 303)
    if new_session := _apply_action(context, session):
        return redirect(new_session.build_url())
    return _render_board_page(context, session)


def _apply_action(context: GameContext, session: GameSession) -> GameSession | None:
    """Return the session after the request's `play`, `go`, `reply` or `line` action, or None if it has none."""
    if "play" in request.args:
        return session.play_user_move(request.args["play"])
    if (ply := get_int_param("go", 0, len(session.moves))) is not None:
        return session.go_to_ply(ply)
    if not request.args.keys() & {"reply", "line"}:
        return None
    if not (moves := list_sorted_moves(session.position, session.roll)):
        raise InputError("The game is over.")
    if "reply" in request.args:
        return session.append_moves([moves[0] if len(moves) == 1 else _choose_reply(context, session)])
    get_line = _assess_session(context, session).get_line
    return session.append_moves(get_line() if get_line else []).go_to_ply(session.ply)


def _choose_reply(context: GameContext, session: GameSession) -> str:
    ply = session.ply
    strength = session.opponent or "best"
    if strength == "best":
        with suppress(MissingTableError):
            ranking = context.tables.require_ranking(session.position, session.roll)
            return Random(f"{session.seed} move {ply}").choice(list_equivalent_moves(ranking))
    turn = Turn(session.position, session.roll, session.seed, session.positions[:ply], session.moves[:ply])
    with make_player(PLAYER_SPECS[strength], context.game) as player:
        return player.choose(turn)


def _assess_session(context: GameContext, session: GameSession) -> Assessment:
    limits = LONG_LIMITS if "long" in request.args else DEFAULT_LIMITS
    return assess_position(context, session.position, session.roll, limits)


def _render_board_page(context: GameContext, session: GameSession) -> str:
    game = context.game
    position = session.position
    moves = list_sorted_moves(position, session.roll)
    # The script submits the program's turn and a forced pass automatically, but only at the end of the line.
    auto_reply = bool(session.opponent and moves) and session.ply == len(session.moves)
    auto_reply &= session.is_program_turn or all(move.endswith(PASS) for move in moves)
    assessment = None
    if auto_reply:
        moves = []
    elif moves and session.shows_values:
        assessment = _assess_session(context, session)
        moves = list(assessment.ratings)

    presentation = get_presentation(game)
    is_flipped_by_default = session.user_side is not None and session.user_side == presentation.flipped_side
    last_move = (session.positions[session.ply - 1], session.moves[session.ply - 1]) if session.ply else None
    return render_explorer_page(
        "board",
        game,
        session=session,
        position=position,
        board=BoardView.from_position(position, last_move, bool(session.view) != is_flipped_by_default),
        moves=moves,
        click_paths=[] if auto_reply or session.is_program_turn else list_click_paths(position, session.roll, moves),
        assessment=assessment,
        offer=_create_offer(context, position) if assessment and assessment.missing_reason else None,
        auto_reply=auto_reply,
        is_long_search="long" in request.args,
        score_unit=presentation.score_unit,
        strengths=PLAYER_SPECS,
        new_seed=generate_seed(),
    )


def _list_required_slices(context: GameContext, position: TwoPlayerPosition) -> list[str]:
    slice_name = context.tables.slice_of(position)
    return [slice_name] if slice_name else []


def _create_offer(context: GameContext, position: TwoPlayerPosition) -> BuildOffer | None:
    if strategy := context.find_missing_strategy(position):
        return BuildOffer(strategy.description, strategy.quick_build_seconds) if context.tables.is_writable() else None
    with suppress(TavernError):  # the position has too many pieces for any slice
        return context.create_offer("this position's tables", _list_required_slices(context, position))
    return None
