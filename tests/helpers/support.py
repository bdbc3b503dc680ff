"""Paths, test parameters and comparisons that several test files use."""

import json
import sys
from importlib import import_module
from pathlib import Path

import pytest

TESTS_DIRECTORY = Path(__file__).parents[1]
ROOT = TESTS_DIRECTORY.parent
PROGRAM = [sys.executable, "-m", "tavern_solve"]


def format_test_id(game, rules, *details):
    return " ".join([game, *(f"{name}={value}" for name, value in rules.items()), *details])[:90]


def load_reference_entries(section, key):
    """Return the entries in `section` of every file in data/reference/, as test parameters."""
    return [
        pytest.param(entry, id=format_test_id(entry["game"], entry["rules"], str(entry[key])))
        for file in sorted(TESTS_DIRECTORY.glob("data/reference/*.json"))
        for entry in json.loads(file.read_text()).get(section, [])
    ]


def list_naive_variants():
    """Return (game name, rules, naive rules) for every variant in oracles/boards/, as test parameters."""
    modules = [
        import_module(f"tests.oracles.boards.{file.stem}")
        for file in sorted(TESTS_DIRECTORY.glob("oracles/boards/[!_]*.py"))
    ]
    return [
        pytest.param(game, rules, module.Rules(game, **rules), id=format_test_id(game, rules))
        for module in modules
        for game, rules in module.VARIANTS
    ]


def compute_minimax_value(verdicts):
    """Return the (value, depth) of a position, given those of its successors."""
    losses = [depth for value, depth in verdicts if value == "loss"]
    if losses:
        return "win", min(losses) + 1
    if any(value == "draw" for value, _ in verdicts):
        return "draw", None
    return "loss", max(depth for _, depth in verdicts) + 1


def read_table_files(directory):
    """Return the bytes of each table file under `directory`, by relative path."""
    return {file.relative_to(directory): file.read_bytes() for file in directory.rglob("*.tvt")}
