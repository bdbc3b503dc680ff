"""Handout advice for the mill games: the result of the start, small endings, and the better points."""

from tavern_solve._util.formatting import format_count
from tavern_solve.core.board_game import Position
from tavern_solve.games.mills.game import Merrils
from tavern_solve.reports.advice import Advice, BoardAdvisor, Card, try_build_endings, try_build_slices
from tavern_solve.reports.html import format_list, format_percent

_SAMPLE_SIZE = 200_000
_MIN_WIN_RATE_DIFFERENCE = 0.02  # many times the standard error at _SAMPLE_SIZE


class MillsAdvisor(BoardAdvisor[Merrils]):
    def compute_advice(self) -> Advice:
        start = self.game.start()
        if outcome := start.outcome():
            return Advice([f"Under these rules the game is over before it starts. {outcome}."])

        advice = Advice()
        if try_build_slices(self.tables, self.tables.slice_of(start) or []):
            advice.sentences.append(f"{self._describe_result(start)} {self._describe_first_moves(start)}")
        else:
            advice.build_command = f"solve {self.game.cli_arguments}"

        piece_count = self.game.rules["pieces"]
        min_count = min(max(self.game.rules["min_pieces"], 3), piece_count)
        if counts := try_build_endings(self.tables, range(min_count, min(min_count + 3, piece_count) + 1)):
            advice.cards.append(self._create_endings_card(counts))
            advice.sentences += self._compare_crossings_with_corners(counts[-1])
        return advice

    def _describe_result(self, start: Position) -> str:
        verdict = self.tables.probe(start)
        if verdict.depth is None:
            return "With best play the game is a draw."
        winner = "white" if verdict.value == "win" else "black"
        return f"With best play {winner} wins, within {format_count((verdict.depth + 1) // 2, 'move')}."

    def _describe_first_moves(self, start: Position) -> str:
        ranked_moves = self.tables.rank_moves(start)
        best_value = ranked_moves[0].verdict.value
        best_moves = [move for move, verdict in ranked_moves if verdict.value == best_value]
        if len(best_moves) < len(ranked_moves):
            return f"White {best_value}s only by starting on {format_list(best_moves, 'or')}."
        return "No first move changes that result."

    def _create_endings_card(self, counts: list[int]) -> Card:
        rows = [[own, *(self._format_wins_and_losses(f"{own}v{opponent}") for opponent in counts)] for own in counts]
        note = "Of 100 ways to set the pieces out, how many you win / lose with best play, moving first. The rest draw."
        headings = ["You have", *(f"against {count}" for count in counts)]
        return Card("Endings, with no piece in hand", headings, rows, note)

    def _format_wins_and_losses(self, slice_name: str) -> str:
        wins, _, losses = self.compute_wdl_fractions(slice_name)
        return f"{format_percent(wins, 0)} / {format_percent(losses, 0)}".replace("%", "")

    def _compare_crossings_with_corners(self, piece_count: int) -> list[str]:
        """Return a sentence on the sampled win rates of both kinds of point, or none if they hardly differ."""
        board = self.game.board
        positions = self.tables.positions(f"{piece_count}v{piece_count}", sample=_SAMPLE_SIZE, seed=0)
        is_win = self.tables.probe_batch(positions).values > 0

        def compute_win_rate(degree: int) -> float:
            bits = [bit for bit, point in enumerate(board) if len(board[point]) == degree]
            results_by_point = [is_win[(positions["white"] >> bit & 1) == 1] for bit in bits]
            return sum(int(results.sum()) for results in results_by_point) / sum(map(len, results_by_point))

        crossing_rate = compute_win_rate(4)
        corner_rate = compute_win_rate(2)
        if abs(crossing_rate - corner_rate) < _MIN_WIN_RATE_DIFFERENCE:
            return []
        return [
            f"{'Crossings' if crossing_rate > corner_rate else 'Corners'} are the better points. With {piece_count} "
            f"pieces each, you win about {crossing_rate:.0%} of endings if you hold a given crossing of four lines, "
            f"and {corner_rate:.0%} for a corner."
        ]
