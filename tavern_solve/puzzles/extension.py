"""Lengthens short forced wins by unmoves and local search. Long wins with one key at each turn are rare in play."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.board_component import BoardPuzzles
from tavern_solve.puzzles.mutations import list_piece_removals, list_piece_shifts, list_predecessors
from tavern_solve.puzzles.oracle import DepthOracle
from tavern_solve.puzzles.self_play import PositionGenerator
from tavern_solve.puzzles.solutions import Solution, solve_attack, solve_defence
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.puzzles.themes import Theme

_MAX_SHORT_WIN_DEPTH = 7
_MAX_LOSER_TURNS = 6
_SHORT_WINS_PER_DEPTH = 5
_LOW_NODE_LIMIT = 1000
_HIGH_NODE_LIMIT = 20_000
_MAX_LOSER_UNMOVES = 8
_MAX_WINNER_UNMOVES = 4
_MAX_CAPTURE_UNMOVES = 6

# From this depth on, a position is tried only if the winner has few enough moves.
_MIN_DEEP_WIN_DEPTH = 9
_MAX_DEEP_WIN_MOVES = 32


class WinExtender:
    """Works back from the end of one game, towards the greatest of `depths`."""

    def __init__(
        self,
        component: BoardPuzzles,
        generator: PositionGenerator,
        oracle: DepthOracle,
        depths: Sequence[int],
        themes: Set[Theme],
    ) -> None:
        self._component = component
        self._tactics = get_tactics(generator.game)
        self._shuffle = generator.shuffle_positions
        self._oracle = oracle
        self._depths = depths
        self._min_depth = min(depths)
        self._max_depth = max(depths)
        self._undoes_captures = component.should_undo_captures(themes)
        settings = component.local_search
        is_deep = self._max_depth >= _MIN_DEEP_WIN_DEPTH
        self._remaining_edits = settings.deep_edit_limit if is_deep else settings.shallow_edit_limit
        self._visited: set[Position] = set()

    def find_wins(self, loser_turns: Sequence[Position]) -> Iterator[Solution]:
        """Yield the wins of the greatest depth, and then the others. `loser_turns` has the last turn first."""
        shorter_wins = []
        for position, depth in self._find_short_wins(loser_turns, self._max_depth):
            solution = None if position in self._visited else solve_attack(self._oracle, position, depth)
            while solution:
                self._visited.add(solution.position)
                if solution.depth == self._max_depth:
                    yield solution
                elif solution.depth in self._depths:
                    shorter_wins.append(solution)
                solution = self._extend_by_unmoves(solution) or self._extend_by_edit(solution)
        yield from sorted(shorter_wins, key=lambda solution: -solution.depth)

    def find_defences(self, loser_turns: Sequence[Position]) -> Iterator[Solution]:
        """Yield positions just before a short win, in which one move avoids it and holds for two more plies."""
        oracle = self._oracle
        for won_position, depth in self._find_short_wins(loser_turns, self._max_depth - 1):
            if depth == 1 and 2 not in self._depths:
                continue
            parents = [
                turn for turn in loser_turns[:_MAX_LOSER_TURNS] if won_position in dict(turn.successors()).values()
            ]
            parents += self._shuffle(list_predecessors(won_position))[:_MAX_LOSER_UNMOVES]
            for parent in parents:
                if parent in self._visited:
                    continue
                self._visited.add(parent)
                solution = solve_defence(oracle, parent, max(depth + 1, self._min_depth))
                if solution and not oracle.is_decided_within(parent.play(solution.moves[0]), solution.depth + 1):
                    yield solution

    def _find_short_wins(self, loser_turns: Sequence[Position], plies: int) -> Iterator[tuple[Position, int]]:
        """Yield a few won positions of each depth, the deepest first, after any move that the loser could have made."""
        plies = min(plies, _MAX_SHORT_WIN_DEPTH)
        win_depths: dict[Position, int] = {}
        for turn in loser_turns[:_MAX_LOSER_TURNS]:
            children = [child for _, child in turn.successors() if _is_tractable(child, self._min_depth)]
            is_lost = children and self._oracle.probe_with_node_limit([turn], plies + 1, _HIGH_NODE_LIMIT) != [None]
            depths = self._oracle.probe_with_node_limit(
                children, plies, _HIGH_NODE_LIMIT if is_lost else _LOW_NODE_LIMIT
            )
            win_depths |= {child: depth for child, depth in zip(children, depths, strict=True) if depth}
            if not any(depths):
                break
        depth_counts: Counter[int] = Counter()
        for position in sorted(self._shuffle(list(win_depths)), key=lambda position: -win_depths[position]):
            depth = win_depths[position]
            depth_counts[depth] += 1
            if depth_counts[depth] <= _SHORT_WINS_PER_DEPTH:
                yield position, depth

    def _extend_by_unmoves(self, solution: Solution) -> Solution | None:
        """Undo one move of each side."""
        oracle = self._oracle
        position, _, depth = solution
        if depth >= self._max_depth or not _is_tractable(position, depth + 2):
            return None
        parents = self._component.list_capture_predecessors(position) if self._undoes_captures else []
        parents = self._shuffle(parents)[:_MAX_CAPTURE_UNMOVES] + self._shuffle(list_predecessors(position))
        for parent in parents[:_MAX_LOSER_UNMOVES]:
            if parent in self._visited:
                continue
            if oracle.probe_with_node_limit([parent], depth + 1, _HIGH_NODE_LIMIT) != [depth + 1]:
                continue
            self._visited.add(parent)
            ancestors = self._shuffle(list_predecessors(parent))
            ancestors = [ancestor for ancestor in ancestors if _is_tractable(ancestor, depth + 2)]
            if self._tactics.list_captures(parent):  # the moves that offer the capture come first
                ancestors.sort(key=lambda ancestor: len(self._tactics.list_threats(ancestor)))
            faster_wins = oracle.probe_with_node_limit(ancestors, depth, _LOW_NODE_LIMIT)
            ancestors = [ancestor for ancestor, win in zip(ancestors, faster_wins, strict=True) if not win]
            for ancestor in ancestors[:_MAX_WINNER_UNMOVES]:
                if oracle.is_decided_within(ancestor, depth):
                    continue
                if extended := solve_attack(oracle, ancestor, depth + 2):
                    return extended
        return None

    def _extend_by_edit(self, solution: Solution) -> Solution | None:
        """Remove one of the winner's pieces, or shift any piece by a move, so that the win needs another line."""
        if not self._remaining_edits:
            return None
        position = solution.position
        plies = min(solution.depth + self._component.local_search.extra_plies, self._max_depth)
        move_codes = [position.game.parse_move(move) for move in solution.moves]
        for edited in [*self._shuffle(list_piece_removals(position)), *self._shuffle(list_piece_shifts(position))]:
            if not self._remaining_edits:
                break
            if edited in self._visited or _is_ended_by_moves(edited, move_codes) or not _is_tractable(edited, plies):
                continue
            self._remaining_edits -= 1
            self._visited.add(edited)
            (depth,) = self._oracle.probe_with_node_limit([edited], plies, _HIGH_NODE_LIMIT)
            if depth and depth >= solution.depth and (extended := solve_attack(self._oracle, edited, depth)):
                return extended
        return None


def _is_tractable(position: Position, depth: int) -> bool:
    """Return whether a second key can be ruled out. That costs about the winner's moves to the power of its turns."""
    return depth < _MIN_DEEP_WIN_DEPTH or len(position.game.engine.list_moves(position.state)) <= _MAX_DEEP_WIN_MOVES


def _is_ended_by_moves(position: Position, move_codes: Iterable[int]) -> bool:
    """Return whether `move_codes` are legal in turn from `position`, and end the game."""
    engine = position.game.engine
    state = position.state
    for code in move_codes:
        if (child := engine.play_move(state, code)) is None:
            return False
        state = child
    return bool(engine.get_termination(state))
