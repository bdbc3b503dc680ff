"""Request validation, the concurrency limit, security headers and error pages."""

import threading
from collections.abc import Collection
from contextlib import ExitStack

from flask import Flask, Response, g, request
from werkzeug.exceptions import Forbidden, HTTPException, RequestURITooLarge, SecurityError, ServiceUnavailable

from tavern_solve.errors import InputError, TavernError
from tavern_solve.explorer.rendering import render_explorer_page

MAX_QUERY_LENGTH = 40_000
MAX_QUEUED_REQUESTS = 8

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def install_guards(app: Flask, static_endpoints: Collection[str]) -> None:
    """Register the request hooks and error handlers.

    Requests are handled one at a time, which bounds memory and CPU use. `static_endpoints` bypass the queue.
    """
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1000)
    queue_slots = threading.Semaphore(MAX_QUEUED_REQUESTS)
    request_lock = threading.Lock()

    @app.before_request
    def check_and_queue_request() -> tuple[str, int] | None:
        server_origin = f"http://{request.host}"  # raises SecurityError for a host that is not trusted
        if len(request.query_string) > MAX_QUERY_LENGTH:
            raise RequestURITooLarge(
                f"A URL's query may have at most {MAX_QUERY_LENGTH:,} characters, got {len(request.query_string):,}."
            )
        if request.origin != server_origin and (request.origin or request.method == "POST"):
            raise Forbidden("Only the explorer's own pages may make this request.")
        # Only the browser can set this header. A cross-site link starts no work until the user confirms it.
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            return _render_error("Another site sent you here.", confirm_url=request.url), 403
        if request.endpoint not in static_endpoints:
            if not queue_slots.acquire(blocking=False):
                raise ServiceUnavailable("The explorer is busy. Try again in a moment.")
            g.locks = ExitStack()
            g.locks.callback(queue_slots.release)
            g.locks.enter_context(request_lock)
        return None

    @app.teardown_request
    def release_locks(_: BaseException | None) -> None:
        g.pop("locks", ExitStack()).close()

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        return response

    @app.errorhandler(SecurityError)
    def handle_untrusted_host(_: SecurityError) -> Response:
        return Response("The Host header must be 127.0.0.1 or localhost.\n", 400, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> tuple[str, int]:
        return _render_error(error.description), error.code or 500

    @app.errorhandler(TavernError)
    @app.errorhandler(OSError)
    def handle_application_error(error: Exception) -> tuple[str, int]:
        return _render_error(str(error)), 400 if isinstance(error, InputError) else 409


def _render_error(message: str | None, confirm_url: str | None = None) -> str:
    return render_explorer_page("error", message=message, confirm_url=confirm_url)
