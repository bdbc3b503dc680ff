"""Handout advice for Halatafl: the proven result, winning first moves, and endings with few geese."""

from collections import defaultdict

from tavern_solve.errors import MissingTableError, ResourceError
from tavern_solve.games.halatafl.game import Halatafl
from tavern_solve.reports.advice import Advice, BoardAdvisor, Card, try_build_endings
from tavern_solve.reports.html import format_list, format_percent

_MAX_GEESE = 6


class HalataflAdvisor(BoardAdvisor[Halatafl]):
    def compute_advice(self) -> Advice:
        advice = self._compute_start_advice()
        min_geese = self.game.rules["min_geese"]
        if counts := try_build_endings(self.tables, range(min_geese, max(min_geese, _MAX_GEESE) + 1)):
            advice.cards.append(self._create_endings_card(counts))
        return advice

    def _compute_start_advice(self) -> Advice:
        build_command = f"solve {self.game.cli_arguments}"
        try:
            depth_bound = self.tables.probe(self.game.start()).depth or 0
        except ResourceError:
            return Advice(build_command=build_command)
        except MissingTableError:
            return Advice(["Who wins under these rules is not proven."], build_command=build_command)
        result = (
            f"With best play the geese win, wherever the fox starts, within {depth_bound // 2} of their moves. "
            "They need never allow a single jump."
        )
        return Advice([result, self._describe_first_moves()])

    def _describe_first_moves(self) -> str:
        fox_points_by_reply = defaultdict(list)
        for fox_point, position in self.game.start().successors():
            fox_points_by_reply[self.tables.rank_moves(position)[0].move].append(fox_point)
        default_reply = max(fox_points_by_reply, key=lambda move: len(fox_points_by_reply[move]))
        exceptions = [
            f"{move} against {format_list(sorted(fox_points), 'or')}"
            for move, fox_points in fox_points_by_reply.items()
            if move != default_reply
        ]
        if not exceptions:
            return f"A winning first move is {default_reply}."
        return f"A winning first move is {'; '.join(exceptions)}; and {default_reply} against a fox anywhere else."

    def _create_endings_card(self, counts: list[int]) -> Card:
        columns = [self.compute_wdl_fractions(f"{count}vF") for count in counts]
        rows = [
            [heading, *(format_percent(column[index]) for column in columns)]
            for index, heading in enumerate(["Geese win", "Drawn", "Fox wins"])
        ]
        note = "Of all ways to set the pieces out, with the geese to move and best play."
        return Card("When few geese are left", ["Geese", *counts], rows, note)
