"""The explorer's server, and its home page."""

import os
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import Self

from flask import Flask, Response
from markupsafe import Markup
from werkzeug.serving import WSGIRequestHandler, make_server

from tavern_solve.core.game import Game
from tavern_solve.core.loading import load_game
from tavern_solve.core.registry import game_names
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError, TavernError
from tavern_solve.explorer import board_page, dice_page, puzzle_pages, rules_page, setup_page, table_pages
from tavern_solve.explorer.guards import install_guards
from tavern_solve.explorer.rendering import compile_board_templates, render_explorer_page
from tavern_solve.explorer.state import AppState
from tavern_solve.explorer.urls import build_url, create_converters
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.reports.boards import render_board
from tavern_solve.reports.presentation import get_presentation

HOST = "127.0.0.1"
DEFAULT_PORT = 8720

_STATIC_MIME_TYPES = {"explorer.css": "text/css", "explorer.js": "text/javascript"}
_SHUTDOWN_POLL_SECONDS = 0.05


class _RequestHandler(WSGIRequestHandler):
    timeout = 30  # seconds after which an idle connection releases its thread

    def log(self, type: str, message: str, *args: object) -> None:
        """Suppress the access log. Flask still logs unhandled exceptions."""


class Explorer:
    """The explorer's server on 127.0.0.1. It serves requests on background threads, inside a `with` block.

    Args:
        port: The TCP port, or 0 for any free one.
        tables: The table directory.
        puzzles: Puzzles to offer in addition to the generated ones.
        threads: The number of threads that build small tables.

    Raises:
        InputError: `port` is out of range, or `tables` is a file.
        TavernError: On entering the block, the port cannot be bound.
    """

    def __init__(
        self,
        *,
        port: int = DEFAULT_PORT,
        tables: str | os.PathLike[str] | None = None,
        puzzles: Sequence[Puzzle] = (),
        threads: int | None = None,
    ) -> None:
        if port not in range(1 << 16):
            raise InputError(f"port must be an integer from 0 to 65535, got {port}.")
        self._state = AppState(tables, puzzles, threads)
        self.app = _create_app(self._state)
        self.port = port

    def url(self, start: Game | TwoPlayerPosition | None = None) -> str:
        """Return the URL of a page.

        Args:
            start: A game or a position, or None for the home page.

        Returns:
            An absolute URL. With port 0 it is valid only inside the `with` block.
        """
        if start is None or isinstance(start, Game):
            path = build_url(start) if start else "/"
        else:
            path = build_url(start.game, position=None if start == start.game.start() else start)
        return f"http://{HOST}:{self.port}{path}"

    def __enter__(self) -> Self:
        try:
            # Werkzeug would exit the process if it failed to bind a socket itself.
            listener = socket.create_server((HOST, self.port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise TavernError(f"Port {self.port} cannot be used: {cause}. Give another, or 0 for any.") from None
        with listener:
            self.port = listener.getsockname()[1]
            self._server = make_server(
                HOST, self.port, self.app, threaded=True, request_handler=_RequestHandler, fd=listener.fileno()
            )
        self._state.closed.clear()
        threading.Thread(target=self._server.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._state.closed.set()
        self._server.shutdown()


def serve(
    start: Game | TwoPlayerPosition | None = None,
    *,
    port: int = DEFAULT_PORT,
    tables: str | os.PathLike[str] | None = None,
    puzzles: Sequence[Puzzle] = (),
    threads: int | None = None,
    browser: bool = False,
    ready: Callable[[str], object] = print,
) -> None:
    """Run an `Explorer` until Ctrl-C.

    Args:
        start: The game or position of the first page, or None for the home page.
        port: The TCP port, or 0 for any free one.
        tables: The table directory.
        puzzles: Puzzles to offer in addition to the generated ones.
        threads: The number of threads that build small tables.
        browser: Whether to open the first page in the default browser.
        ready: Called with the URL of the first page, once the server is listening.

    Raises:
        InputError: `port` is out of range, or `tables` is a file.
        TavernError: The port cannot be bound.
    """
    with Explorer(port=port, tables=tables, puzzles=puzzles, threads=threads) as explorer:
        try:
            ready(explorer.url(start))
            if browser:
                webbrowser.open(explorer.url(start))
            threading.Event().wait()
        except KeyboardInterrupt:
            pass


def _create_app(state: AppState) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.url_map.converters.update(create_converters())
    state.attach_to_app(app)
    install_guards(app, static_endpoints=_STATIC_MIME_TYPES)
    for name, mime_type in _STATIC_MIME_TYPES.items():
        text = (files("tavern_solve.explorer") / "static" / name).read_text("utf-8")
        app.add_url_rule(f"/{name}", name, lambda text=text, mime_type=mime_type: Response(text, mimetype=mime_type))
    app.add_url_rule("/", "home", _show_home_page)
    for module in (board_page, dice_page, puzzle_pages, rules_page, setup_page, table_pages):
        app.register_blueprint(module.blueprint)
    compile_board_templates()
    return app


def _show_home_page() -> str:
    return render_explorer_page("home", cards=map(_create_card, game_names()))


@cache
def _create_card(name: str) -> tuple[Game, Markup | None]:
    """Return the game and its thumbnail. For a stake game the template draws dice instead."""
    game = load_game(name)
    if not isinstance(game, TwoPlayerGame):
        return game, None
    position = game.start()
    rng = Random(name)
    for _ in range(get_presentation(game).thumbnail_plies):
        if moves := position.legal_moves():
            position = position.play(rng.choice(moves))
    return game, render_board(position, caption=False)
