"""The exceptions that the package raises. Each message names the cause and the remedy."""

MAX_LISTED_ERRORS = 20  # for one input file, in text output


class TavernError(Exception):
    """The base class of the package's exceptions: an operation failed, or its result is unknown."""


class InputError(TavernError, ValueError):
    """An argument or an input file is invalid."""


class InvalidRulesError(InputError):
    """An unknown game or option, or a value that an option cannot take."""


class InvalidPositionError(InputError):
    """Text or a record that is not a position under the rules in force."""


class InvalidMoveError(InputError):
    """Text that is not a move in any position."""


class IllegalMoveError(InputError):
    """A well-formed move that the position does not allow."""


class ChainTooLargeError(InputError):
    """A Markov chain exceeds the documented limits of its solver."""


class MissingTableError(TavernError):
    """A table that is needed has not been built."""


class DamagedTableError(TavernError):
    """A table file is damaged, truncated, or not the table that its file name states."""


class ResourceError(TavernError):
    """An operation needs more memory or disk space than is available."""
