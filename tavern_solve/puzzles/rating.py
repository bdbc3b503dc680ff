"""Rates a puzzle's difficulty, and scores how interesting it is."""

import math
from collections.abc import Iterable, Mapping, Sequence

from tavern_solve.puzzles.depths import is_loss, is_win
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.themes import Theme

NATURAL_MOVE_WEIGHT = 4  # how much more often a weak player picks a capture, a safe move, or a race's natural move

_LOOKAHEAD_DEPTHS = (1, 2, 3, 4)  # one for each weak player


def compute_difficulty(solve_probabilities: Sequence[float]) -> int:
    """Convert the weak players' probabilities of solving a puzzle. Ten more points halve their geometric mean."""
    return max(round(-10 * sum(map(math.log2, solve_probabilities)) / len(solve_probabilities)), 1)


def compute_line_difficulty(line: Line, accepted_last_moves: Sequence[str]) -> int:
    """Rate a line by weak players, each of which sees the end of the game within its lookahead, and else guesses."""
    probabilities = dict.fromkeys(_LOOKAHEAD_DEPTHS, 1.0)
    for ply in line.solver_plies:
        correct_moves = accepted_last_moves if ply is line.solver_plies[-1] else [ply.move]
        move_depths = line.oracle.probe_move_depths(ply.before, max(_LOOKAHEAD_DEPTHS))
        captures = set(line.tactics.list_captures(ply.before))
        unsafe_moves = {move for move, child in ply.before.successors() if line.tactics.list_captures(child)}
        for lookahead in _LOOKAHEAD_DEPTHS:
            weights = {
                move: float(NATURAL_MOVE_WEIGHT ** ((move in captures) - (lookahead > 1 and move in unsafe_moves)))
                for move in _list_considered_moves(move_depths, lookahead)
            }
            probabilities[lookahead] *= sum(weights.get(move, 0) for move in correct_moves) / sum(weights.values())
    return compute_difficulty(list(probabilities.values()))


def _list_considered_moves(move_depths: Mapping[str, int | None], lookahead: int) -> list[str]:
    """Return the fastest wins within `lookahead` plies, or else every move that does not lose within them."""
    visible_depths = {move: depth for move, depth in move_depths.items() if depth is not None and depth <= lookahead}
    if win_depths := [depth for depth in visible_depths.values() if is_win(depth)]:
        return [move for move, depth in visible_depths.items() if depth == min(win_depths)]
    return [move for move in move_depths if not is_loss(visible_depths.get(move))]


def score_themes(themes: Iterable[Theme]) -> int:
    return sum(theme.interest_bonus for theme in themes)


def score_defence_interest(line: Line, themes: Iterable[Theme]) -> float:
    """Reward themes, and wrong moves that look as safe as the key. Without such a move the score is 0."""
    key = line.key
    allowed_capture_count = len(line.tactics.list_captures(key.after))
    decoy_count = sum(
        len(line.tactics.list_captures(key.before.play(move))) <= allowed_capture_count
        for move in line.oracle.find_non_losing_moves(key.before, 2)
        if move != key.move
    )
    return score_themes(themes) + min(decoy_count, 4) - 3 * key.is_capture if decoy_count else 0


def score_attack_interest(line: Line, themes: Iterable[Theme]) -> float:
    """Reward themes, mobility and length. Penalise captures before the last move, and a large lead in material."""
    position = line.key.before
    tactics = line.tactics
    mobility_bonus = min(math.log2(len(position.legal_moves())), 4) - 2
    early_captures = [ply.is_capture and not ply.after.outcome() for ply in line.solver_plies]
    material_lead = 0
    if tactics.has_comparable_material:
        defender_material = tactics.count_material(position, line.key.after.turn)
        material_lead = tactics.count_material(position, line.solver_side) - defender_material
    return (
        score_themes(themes)
        + mobility_bonus
        + max(len(line.plies) - 3, 0) / 4
        - 3 * early_captures[0]
        - sum(early_captures[1:]) / 2
        - max(material_lead - 1, 0) / 2
    )
