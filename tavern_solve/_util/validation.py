"""Validation of numeric arguments."""

import os

from tavern_solve.errors import InputError

MIN_SECONDS = 0.001
MAX_SECONDS = 1e7


def check_range(name: str, value: float, minimum: float, maximum: float) -> None:
    """Raise InputError, naming the parameter `name`, unless `minimum <= value <= maximum`."""
    if not minimum <= value <= maximum:
        raise InputError(f"{name} must be from {minimum:,} to {maximum:,.0f}, got {value:,}.")


def check_seconds(name: str, seconds: float) -> None:
    """Raise InputError unless `seconds` is a positive duration within the supported range."""
    check_range(name, seconds, MIN_SECONDS, MAX_SECONDS)


def check_seed(seed: int | None) -> None:
    """Raise InputError if `seed` is negative."""
    if seed is not None and seed < 0:
        raise InputError(f"seed cannot be negative, got {seed}.")


def resolve_seed(seed: int | None) -> int:
    """Validate `seed`, or return a random one that is short enough to type if it is None."""
    check_seed(seed)
    return int.from_bytes(os.urandom(4)) >> 1 if seed is None else int(seed)  # `secrets` is slow to import
