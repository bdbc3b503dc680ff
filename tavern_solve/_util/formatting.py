"""Formatting and parsing of sizes, durations and counts."""

import re

from tavern_solve.errors import InputError

_PREFIXES = "kmgt"


def format_size(size: float) -> str:
    """Format a byte count with a decimal unit."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def format_duration(seconds: float) -> str:
    """Format a duration in seconds, minutes or hours. The shortest result is 0.1 s."""
    if seconds < 9.95:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Format a count with its noun. `plural` defaults to `singular` with an s."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def parse_size(text: str) -> int:
    """Parse a size such as "8G", "8 GB", "512MiB" or "1000" into bytes."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a size. Write it like 8GB or 500MB.")
    mantissa, prefix, binary = match.groups()
    power = _PREFIXES.index(prefix) + 1 if prefix else 0
    return int(float(mantissa) * (1024 if binary else 1000) ** power)
