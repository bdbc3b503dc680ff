"""The solitaire solver's results as text."""

from collections.abc import Sequence

from tavern_solve.core.race_game import RacePosition
from tavern_solve.games.ahnu_and_dhivu.solitaire import Giveaway
from tavern_solve.reports.games import format_position
from tavern_solve.reports.races import format_probability
from tavern_solve.reports.text import format_paragraph, format_table, join_sections


def format_solitaire(
    position: RacePosition, turns: float, plays: Sequence[tuple[str, float]], giveaway: Giveaway | None
) -> str:
    """Format the expected number of `turns`, the same for each of `plays`, and the strategy's cost in a race."""
    rows = [(move, f"{expected_turns:.6f}") for move, expected_turns in plays]
    return join_sections(
        format_position(position),
        f"Alone, {position.turn} fills the head in {turns:.6f} turns on average.",
        format_table(["move", "turns"], rows, right_aligned=["turns"]) if rows else "",
        _format_giveaway(giveaway) if giveaway else "",
    )


def _format_giveaway(giveaway: Giveaway) -> str:
    error = giveaway.error
    rows = [
        (sides, format_probability(white_wins, error), "" if loss is None else format_probability(max(loss, 0), error))
        for sides, white_wins, loss in (
            ("neither", giveaway.neither, None),
            ("white", giveaway.white, giveaway.neither - giveaway.white),
            ("red", giveaway.red, giveaway.red - giveaway.neither),
            ("both", giveaway.both, None),
        )
    ]
    if worst := giveaway.worst:
        loss_text = format_probability(worst.loss, worst.error)
        ending = format_paragraph(f"The costliest move is {worst.move} in {worst.position}: it gives away {loss_text}.")
    else:
        ending = "No single move gives away more than the error."
    return join_sections(
        f"In a race from the start, where anyone else plays to win (error at most {error:.3g}):",
        format_table(
            ["plays for fewest turns", "white wins", "gives away"], rows, right_aligned=["white wins", "gives away"]
        ),
        ending,
    )
