"""Handout advice for Malnirala: the results of small endings."""

from tavern_solve.games.malnirala.game import Malnirala
from tavern_solve.reports.advice import Advice, BoardAdvisor, Card, try_build_slices
from tavern_solve.reports.html import format_list, format_percent

_PIECE_NAMES = {"K": "king", "R": "rook", "B": "bishop", "P": "pawn"}
_ENDINGS = ("KKvK", "KRvK", "KBvK", "KPvK", "KRvKR", "KRvKB", "KRvKP", "KBvKP")


class MalniralaAdvisor(BoardAdvisor[Malnirala]):
    def compute_advice(self) -> Advice:
        rows = [self._create_row(ending) for ending in _ENDINGS if try_build_slices(self.tables, ending)]
        if not rows:
            return Advice(build_command=f"tables build {self.game.cli_arguments} --up-to 4")
        note = (
            "Each side has a king besides any other piece named. Shares are of all ways to set them out in which no "
            "king falls at once, for white to move with best play. The slowest win is in white's moves."
        )
        return Advice(cards=[Card("Endings, solved", ["", "Win", "Draw", "Loss", "Slowest"], rows, note)])

    def _create_row(self, ending: str) -> list[object]:
        white, black = (format_list(_PIECE_NAMES[letter] for letter in side) for side in ending.split("v"))
        heading = f"{white} v {black}".replace("king and king", "two kings").replace("king and ", "")
        fractions = self.compute_wdl_fractions(ending, min_win_depth=3)
        longest_win_moves = ((self.tables.stats(ending).longest_win or 0) + 1) // 2
        return [heading.capitalize(), *map(format_percent, fractions), longest_win_moves]
