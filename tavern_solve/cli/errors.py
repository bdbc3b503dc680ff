"""Error messages on standard error, and exit statuses."""

from typing import Self

import click

from tavern_solve._util.formatting import format_count
from tavern_solve.errors import MAX_LISTED_ERRORS, InputError


def report_error(message: str) -> None:
    """Write `message` to standard error."""
    click.echo(f"Error: {message}", err=True)


def get_exit_status(error: BaseException) -> int:
    """Return 2 for invalid input, and 1 for any other failure."""
    return 2 if isinstance(error, InputError) else 1


class LineErrorReporter:
    """Reports the errors of an input file's lines: the first MAX_LISTED_ERRORS, and on exit the count of the rest."""

    def __init__(self) -> None:
        self.exit_status = 0
        self._error_count = 0
        self._last_line_number = 0

    def report(self, line_number: int, error: Exception) -> None:
        """Record the error of one line, and print it unless the limit has been reached."""
        self.exit_status = max(self.exit_status, get_exit_status(error))
        self._error_count += 1
        self._last_line_number = line_number
        if self._error_count <= MAX_LISTED_ERRORS:
            report_error(f"line {line_number}: {error}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if (omitted_count := self._error_count - MAX_LISTED_ERRORS) > 0:
            report_error(
                f"{format_count(omitted_count, 'more line')} failed. The last is line {self._last_line_number}."
            )
