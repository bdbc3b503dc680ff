"""Parsing the limits of a `go` command."""

import pytest

from tavern_solve import Limits, load_game
from tavern_solve.search.protocol import parse_go

MERRILS = load_game("merrils")


@pytest.mark.parametrize("arguments", ["depth", "depth x", "nodes -1", "sideways", "p2time 100", "sideways 5"])
def test_go_without_a_valid_limit_gets_the_default_limit(arguments):
    errors = []
    go = parse_go(MERRILS.start(), arguments.split(), True, 20, errors.append)
    assert (go.limits, go.is_infinite) == (Limits(time=1), False)
    assert "no valid limit" in errors[-1]


@pytest.mark.parametrize(
    ("arguments", "is_first", "seconds"),
    [
        ("p1time 25020 p2time 1", True, 1),
        ("wtime 1 btime 25020 binc 1000", False, 1.8),
        ("wtime 1020 movestogo 1", True, 0.5),
        ("p1time 120 p1inc 5000", True, 0.05),
        ("p1time -5 p2time 100", True, 0),
        ("movetime 30 p1time 100000", True, 0.03),
    ],
)
def test_time_limit_is_computed_from_the_clock(arguments, is_first, seconds):
    assert parse_go(MERRILS.start(), arguments.split(), is_first, 20, pytest.fail).limits.time == pytest.approx(seconds)
