"""Depths as the oracles report them: odd if the side to move wins, even if it loses, and otherwise None."""

UNLIMITED_PLIES = 1 << 16  # more than any depth in a table


def is_win(depth: int | None) -> bool:
    return depth is not None and depth % 2 == 1


def is_loss(depth: int | None) -> bool:
    return depth is not None and depth % 2 == 0
