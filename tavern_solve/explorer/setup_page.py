"""The Set up page, which edits a `Draft` until the game accepts it as a position."""

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from tavern_solve._util.text import format_value
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.drawing.figures import render_piece
from tavern_solve.errors import InputError, InvalidPositionError
from tavern_solve.explorer.draft import Draft, create_draft
from tavern_solve.explorer.interactive_board import BoardView
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.urls import build_url, get_choice_param, get_text_param, load_requested_game

blueprint = Blueprint("setup", __name__)


@blueprint.get("/<two_player_game:name>/setup")
def show_setup(name: str) -> ResponseReturnValue:
    """Render the draft. An edit redirects to the new draft, and `done` redirects to the board if the draft is valid."""
    game = load_requested_game(name)
    draft = _read_draft(game)
    piece_types = draft.get_piece_types()
    points = draft.list_points()
    brush = get_text_param("brush") or next(iter(piece_types))
    if brush not in piece_types:
        raise InputError(f"brush must be one of {', '.join(piece_types)}, got {format_value(brush)}.")
    if point := get_choice_param("point", points):
        draft.toggle_piece(point, piece_types[brush])
    elif "clear" in request.args:
        draft.clear()
    if request.args.keys() & {"point", "clear"}:
        draft.reset_invalid_fields()
        return redirect(build_url(game, "setup", **draft.get_params(), brush=brush))

    position = None
    validation_error = ""
    try:
        position = game.position(draft.format_position())
    except InvalidPositionError as error:
        validation_error = f"Not yet a position: {str(error).partition('is not a position: ')[2]}"
    if position and "done" in request.args:
        return redirect(build_url(game, position=position))
    return render_explorer_page(
        "setup",
        game,
        "setup",
        draft=draft,
        board=BoardView.from_scene(draft.create_scene()),
        points=points,
        palette=[(piece, Markup(render_piece(piece))) for piece in piece_types.values()] if draft.has_palette else [],
        brush=brush,
        position=position,
        validation_error=validation_error,
    )


def _read_draft(game: TwoPlayerGame) -> Draft[TwoPlayerGame]:
    draft = create_draft(game.position(get_text_param("position")))
    if (pieces_text := get_text_param("pieces")) is not None:
        _replace_pieces(draft, [] if pieces_text == "none" else pieces_text.split())
    default_values = draft.get_params()
    draft.read_fields()

    # The form also submits each field's value at page load as `initial_NAME`, which identifies the user's edits.
    changed_values = {
        field.name: field.value
        for field in draft.list_fields()
        if field.value != (get_text_param(f"initial_{field.name}") or default_values[field.name])
    }
    if (text := get_text_param("text")) and text != get_text_param("initial_text") and "clear" not in request.args:
        return _parse_typed_position(game, text, changed_values)
    if "turn" in changed_values:
        draft.reset_invalid_fields(keep=changed_values)
    return draft


def _replace_pieces(draft: Draft[TwoPlayerGame], tokens: list[str]) -> None:
    """Replace the draft's pieces with `tokens`, each of the form LETTER:POINT."""
    piece_types = draft.get_piece_types()
    points = draft.list_points()
    draft.pieces = {}
    for token in tokens:
        letter, _, point = token.partition(":")
        if letter not in piece_types or point not in points:
            example = f"{next(iter(piece_types))}:{points[0]}"
            raise InputError(f"{format_value(token)} in pieces is not a piece on a point, such as {example}.")
        draft.toggle_piece(point, piece_types[letter])


def _parse_typed_position(game: TwoPlayerGame, text: str, changed_values: dict[str, str]) -> Draft[TwoPlayerGame]:
    """Return the draft for `text`. Raise InputError if it is invalid, or contradicts one of `changed_values`."""
    draft = create_draft(game.position(text))
    for field in draft.list_fields():
        if changed_values.get(field.name, field.value) != field.value:
            raise InputError(
                f"{field.description} is {field.value} in the typed position, "
                f"but you selected {changed_values[field.name]}. Change one of them."
            )
    return draft
