"""Progress reports from long operations."""

from collections.abc import Callable

type ProgressCallback = Callable[[float], None]


class Progress:
    """A listener for progress reports that ignores them. Subclass it to display or log them."""

    def note(self, text: str) -> None:
        """Receive a message for the user.

        Args:
            text: One sentence.
        """

    def advance(self, fraction: float, label: str) -> None:
        """Receive a progress update.

        Args:
            fraction: The completed part of the operation, from 0 to 1.
            label: The name of the current step.
        """

    def finish(self) -> None:
        """Receive the end of the operation, whether or not it succeeded."""

    def create_callback(self, label: str) -> ProgressCallback:
        """Return a callback that passes its fraction to `advance` with `label`."""
        return lambda fraction: self.advance(fraction, label)


def ignore_progress(fraction: float) -> None:
    """Discard a progress update."""


def scale_progress(on_progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    """Return a callback that maps fractions from 0 to 1 onto the range from `start` to `stop` of `on_progress`."""
    return lambda fraction: on_progress(start + (stop - start) * fraction)
