"""Formats the results of the `proof` commands as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from tavern_solve.core.options import format_toml_value
from tavern_solve.games.halatafl.proof import ProofCheck
from tavern_solve.reports.text import format_table


def format_proof_check(result: ProofCheck) -> str:
    """Format the result of checking a certificate."""
    if not result.valid:
        return f"Not valid: {result.reason}."
    rules = " ".join(f"{name}={format_toml_value(value)}" for name, value in (result.rules or {}).items())
    return (
        f"Valid: the {result.winner} win from the start in at most {result.depth} plies, wherever the fox is placed.\n"
        f"The strategy's {result.positions:,} positions were replayed against every move of the fox.\n"
        f"Rules: {rules}"
    )


def format_survey(results: Sequence[Mapping[str, Any]]) -> str:
    """Format the result of `survey_proofs` as a table, with a row for each variant of the rules."""
    keys = ["diagonals", "geese_diagonal", "multi_jump", "result", "winner", "depth_at_most", "positions"]
    rows = [
        [format_toml_value(result[key]) if isinstance(result[key], bool) else result[key] for key in keys]
        for result in results
    ]
    return format_table([*keys[:-2], "plies at most", "positions"], rows)
