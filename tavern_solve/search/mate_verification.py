"""Verifies alpha-beta's mate scores by proof search, between its iterations."""

from typing import TYPE_CHECKING

from tavern_solve.core.board_game import Position
from tavern_solve.search.analysis import Line, get_mate_distance, verdict_to_score
from tavern_solve.search.proof_line import extract_proof_line
from tavern_solve.tablebase.verdict import Verdict

if TYPE_CHECKING:
    from _tavern_ext.search import Search

_MIN_NODE_LIMIT = 100_000


class MateVerifier:
    """Holds the proofs for one root position. Each attempt may take a few times the nodes of the search so far.

    A proof is recorded only together with its whole line, so extracting the line counts against the search's limits.
    """

    def __init__(self, kernel: Search, position: Position) -> None:
        self._kernel = kernel
        self._position = position
        self._proven_lines: dict[str, Line] = {}
        self.verdict: Verdict | None = None
        self.extraction_nodes = 0  # spent on reading out lines, and so not part of the search's node count

    def verify_lines(self, lines: list[Line]) -> None:
        """Try to prove each mate score in `lines`, and then the value of the root."""
        max_nodes = max(2 * (self._kernel.get_progress()[1] - self.extraction_nodes), _MIN_NODE_LIMIT)
        for line in lines:
            self._verify_move(line, max_nodes)
        if not lines or not (best := self._proven_lines.get(lines[0].move)) or not best.proven or not best.proven.depth:
            return
        if best.proven.value == "win":
            fastest = max(self._proven_lines.values(), key=lambda line: line.score)
            assert fastest.proven and fastest.proven.depth
            is_exact = self._is_disproven(self._position, fastest.proven.depth - 2, max_nodes)
            self.verdict = fastest.proven._replace(depth_exact=is_exact)
            # An exact depth at the root makes the move's depth exact too, and its line must then be optimal.
            if is_exact and not fastest.proven.depth_exact and not self._record_proof(fastest, self.verdict, max_nodes):
                self.verdict = fastest.proven
        elif self._kernel.prove_result(self._position.state, best.proven.depth, True, max_nodes):
            self.verdict = best.proven

    def merge_proofs(self, lines: list[Line]) -> list[Line]:
        """Return `lines` with their proofs. A proven win comes before any estimate."""
        merged = {line.move: self._proven_lines.get(line.move, line) for line in lines}
        merged |= {move: line for move, line in self._proven_lines.items() if line.score > 0}
        return sorted(merged.values(), key=_get_sort_key)[: len(lines)]

    def _verify_move(self, line: Line, max_nodes: int) -> None:
        plies = get_mate_distance(line.score)
        previous = self._proven_lines.get(line.move)
        if plies is None or (previous and previous.proven and previous.proven.depth_exact):
            return
        successor = self._position.play(line.move)
        if previous and abs(previous.score) > abs(line.score):
            line = previous
            plies = get_mate_distance(previous.score) or 0
        # The parity of the plies is what is proven, so it must agree with the score's sign.
        if plies % 2 == (line.score > 0) and self._kernel.prove_result(successor.state, plies - 1, True, max_nodes):
            is_exact = self._is_disproven(successor, plies - 3, max_nodes)
            self._record_proof(line, Verdict("win" if plies % 2 else "loss", plies, "search", is_exact), max_nodes)

    def _record_proof(self, line: Line, verdict: Verdict, max_nodes: int) -> bool:
        """Store `verdict` for `line.move`, with the moves to the end of the game. Return False if none were found."""
        assert verdict.depth
        nodes_before = self._kernel.get_progress()[1]
        continuation = extract_proof_line(
            self._kernel,
            self._position.play(line.move),
            verdict.depth - 1,
            is_exact=verdict.depth_exact,
            hint=line.line[1:],
            max_nodes=max_nodes,
        )
        self.extraction_nodes += self._kernel.get_progress()[1] - nodes_before
        if continuation is not None:
            self._proven_lines[line.move] = Line(verdict_to_score(verdict), verdict, (line.move, *continuation))
        return continuation is not None

    def _is_disproven(self, position: Position, plies: int, max_nodes: int) -> bool:
        """Return True if it is proven that the game does not end within `plies`."""
        return plies < 0 or self._kernel.prove_result(position.state, plies, False, max_nodes // 2) is False


def _get_sort_key(line: Line) -> tuple[bool, int, bool]:
    """Order proven wins first, then by score. On a tie an exact depth is first, because its line is optimal."""
    is_proven_win = line.proven is not None and line.score > 0
    return not is_proven_win, -line.score, not (is_proven_win and line.proven and line.proven.depth_exact)
