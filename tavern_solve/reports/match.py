"""A match's result as text."""

from tavern_solve._util.formatting import format_count
from tavern_solve.arena.matches.scoreboard import MatchResult, Pairing
from tavern_solve.arena.matches.statistics import EloEstimate
from tavern_solve.arena.records.record import Record
from tavern_solve.reports.html import format_percent
from tavern_solve.reports.text import format_paragraph, format_table, join_sections

PAIR_SCORES = ("0", "1/2", "1", "3/2", "2")

_MIN_RELIABLE_PAIRS = 30
_MAX_LISTED_FORFEITS = 5


def format_elo(estimate: EloEstimate) -> str:
    """Format the Elo with its 95% interval, or only the finite bound."""
    low = estimate.elo_low
    high = estimate.elo_high
    if low is not None and high is not None:
        return f"{estimate.elo or 0:+.1f} ({low:+.1f} to {high:+.1f})"
    if low is not None:
        return f"at least {low:+.1f}"
    return "unknown" if high is None else f"at most {high:+.1f}"


def format_los(estimate: EloEstimate) -> str:
    """Format the likelihood of superiority. It is never exactly 0% or 100%, which only rounding gives."""
    return "unknown" if estimate.los is None else format_percent(min(max(estimate.los, 1e-9), 1 - 1e-9))


def format_headline_figures(pairing: Pairing) -> dict[str, str]:
    """Return the first player's main statistics, by label."""
    estimate = pairing.elo_estimate
    figures = {"Score": format_percent(pairing.score or 0), "Elo, 95% interval": format_elo(estimate)}
    if estimate.nelo95 is not None:
        figures["Normalised Elo"] = f"{estimate.nelo:+.1f} +/- {estimate.nelo95:.1f}"
    if estimate.los is not None:
        figures["Likelihood of superiority"] = format_los(estimate)
    return figures


def format_sprt(pairing: Pairing, finished: bool) -> str:
    """Format the state of the pairing's sequential test, if it has one."""
    if not (sprt := pairing.sprt):
        return ""
    lower, upper = sprt.bounds
    elo0 = f"{sprt.elo0:+g}"
    elo1 = f"{sprt.elo1:+g}"
    verdict = {
        "H0": f"H0 is accepted: the difference is likelier {elo0} than {elo1}",
        "H1": f"H1 is accepted: the difference is likelier {elo1} than {elo0}",
        None: f"The test of {elo0} against {elo1} {'ended' if finished else 'is'} undecided",
    }[pairing.accepted]
    return f"{verdict} ({sprt.model} Elo). LLR {pairing.llr or 0:.2f}, with bounds {lower:.2f} and {upper:.2f}."


def format_fault_warnings(result: MatchResult) -> list[str]:
    """Return a warning for each pairing that was decided mostly by faults."""
    warnings = []
    for pairing in result.pairings:
        if pairing.decided_by_faults:
            decisive_games = format_count(pairing.wins + pairing.losses, "decisive game")
            forfeits = ", ".join(f"{count:,} by {player}" for player, count in pairing.forfeit_counts.most_common())
            warnings.append(
                f"Faults decided {pairing.forfeit_counts.total():,} of {decisive_games} between "
                f"{' and '.join(pairing.players)}, so the score does not measure strength. Forfeits: {forfeits}."
            )
    if (omitted_count := len(warnings) - _MAX_LISTED_FORFEITS) > 0:
        warnings[_MAX_LISTED_FORFEITS:] = [
            f"Faults also decided most games in {format_count(omitted_count, 'other pairing')}."
        ]
    return warnings


def format_cautions(result: MatchResult) -> list[str]:
    """Return a note for each circumstance that makes the statistics less reliable."""
    notes = []
    for player, count in result.late_moves.most_common():
        overrun = max(pairing.max_overruns.get(player, 0) for pairing in result.pairings)
        notes.append(f"{player} made {format_count(count, 'late move')}, up to {overrun:g} s past its time limit.")
    if repeated_count := sum(pairing.repeated_pairs for pairing in result.pairings):
        notes.append(
            f"{format_count(repeated_count, 'pair')} repeated an earlier game move for move, and the Elo "
            "leaves such pairs out. "
            "More varied openings would help."
        )
    if min(sum(pairing.pentanomial) for pairing in result.pairings) < _MIN_RELIABLE_PAIRS:
        notes.append(
            f"With under {_MIN_RELIABLE_PAIRS} different pairs, the Elo and the normalised Elo are rough estimates."
        )
    if result.pairings[0].accepted:
        notes.append("A sequential test stops on a good or a bad run, which biases the Elo that way.")
    return notes


def list_forfeit_rows(result: MatchResult) -> list[tuple[str, str, int, str]]:
    """Return the player, the fault, the count and a description of the first game, for each group of forfeits."""
    return [
        (player, fault, len(records), _describe_forfeit(records[0]))
        for (player, fault), records in result.group_forfeits().items()
    ]


def _describe_forfeit(record: Record) -> str:
    return f"game {record.tags['Number']}, {record.outcome.reason if record.outcome else ''}"


def format_standings(result: MatchResult) -> str:
    """Format a tournament's table, or the statistics of a two-player match."""
    if len(result.pairings) > 1:
        headings = ("player", "games", "wins", "draws", "losses", "score", "Elo against its opponents, 95% interval")
        rows = [
            (
                row.player,
                row.games,
                row.wins,
                row.draws,
                row.losses,
                format_percent(row.score),
                format_elo(row.strength),
            )
            for row in result.standings
        ]
        return format_table(headings, rows, right_aligned=["score"])
    pairing = result.pairing
    lines = {
        "Wins, draws, losses": f"{pairing.wins:,}, {pairing.draws:,}, {pairing.losses:,}",
        f"Pairs scoring {', '.join(PAIR_SCORES)}": ", ".join(f"{count:,}" for count in pairing.pentanomial),
        **format_headline_figures(pairing),
    }
    width = max(map(len, lines))
    text = [" against ".join(pairing.players), *(f"  {name:<{width}}  {value}" for name, value in lines.items())]
    return "\n".join(filter(None, [*text, format_paragraph(format_sprt(pairing, result.finished))]))


def format_match(result: MatchResult) -> str:
    """Format the standings, pairings, endings, forfeits and cautions."""
    pairings = ""
    if len(result.pairings) > 1:
        rows = [
            (
                *pairing.players,
                pairing.wins,
                pairing.draws,
                pairing.losses,
                format_elo(pairing.elo_estimate),
                format_los(pairing.elo_estimate),
            )
            for pairing in result.pairings
            if pairing.games
        ]
        pairings = format_table(
            ("player", "against", "wins", "draws", "losses", "Elo, 95% interval", "LOS"), rows, ["LOS"]
        )
    endings = ", ".join(f"{ending} {count:,}" for ending, count in result.endings.most_common())
    forfeits = [
        format_paragraph(
            f"{player} lost {format_count(count, 'game')} by {fault}. In {example}.", subsequent_indent="  "
        )
        for player, fault, count, example in list_forfeit_rows(result)[:_MAX_LISTED_FORFEITS]
    ]
    summary = (
        f"{format_count(result.games, 'game')} of {result.game.cli_arguments}, seed {result.seed}. Endings: {endings}."
    )
    notes = [format_paragraph(summary), *forfeits, *map(format_paragraph, format_cautions(result))]
    warnings = "\n".join(map(format_paragraph, format_fault_warnings(result)))
    return join_sections(warnings, format_standings(result), pairings, "\n".join(notes))
