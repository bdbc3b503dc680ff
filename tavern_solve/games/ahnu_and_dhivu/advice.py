"""Handout advice for Ahnu and Dhivu, from the solitaire solver that minimises the expected number of turns."""

from functools import cached_property

from tavern_solve.core.race_game import RacePosition
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.solitaire import LoneDragon
from tavern_solve.reports.advice import Advice, Card, RaceAdvisor
from tavern_solve.reports.html import format_list

_MAX_DISTANCE = 8


class AhnuAndDhivuAdvisor(RaceAdvisor[AhnuAndDhivu]):
    def compute_advice(self) -> Advice:
        advice = self.compute_start_advice()
        head = range(self.game.holes - self.game.pieces + 1, self.game.holes + 1)
        advice.sentences.append(
            f"Played for speed, a dragon takes {self._solitaire.turns():.1f} turns to fill, on average."
        )
        if self.game.pieces > 1:
            advice.sentences += self._describe_entering()
            turns = [self._format_turns(*(hole for hole in head if hole != open_hole)) for open_hole in head]
            note = "Your other pieces are in the head, and the last has yet to enter."
            rows = [["Turns left", *turns]]
            advice.cards.append(Card("Which hole to leave for last", ["Open hole", *head], rows, note))
        if distances := range(1, min(_MAX_DISTANCE, head[0] - 1) + 1):
            turns = [self._format_turns(head[0] - distance, *head[1:]) for distance in distances]
            note = f"Only hole {head[0]} is still open. Turns are means, when you play for speed."
            advice.cards.append(Card("The last piece", ["Holes short", *distances], [["Turns left", *turns]], note))
        return advice

    @cached_property
    def _solitaire(self) -> LoneDragon:
        return LoneDragon(self.game)

    def _describe_entering(self) -> list[str]:
        """Return a sentence on when a 5 should enter a second piece, or none if it never should."""
        holes = range(2, self.game.holes + 1)
        exceptions = [
            hole for hole in holes if self._solitaire.rank_moves(self._create_position(hole), 5)[0][0] != "5:enter"
        ]
        if len(exceptions) == len(holes):
            return []
        condition = f", unless the first is on {format_list(exceptions, 'or')}" if exceptions else ""
        return [f"With one piece out, a 5 is quickest spent on bringing in another{condition}."]

    def _create_position(self, *holes: int) -> RacePosition:
        return self.game.position(f"{','.join(map(str, holes)) or '-'}/- w")

    def _format_turns(self, *holes: int) -> str:
        return f"{self._solitaire.turns(self._create_position(*holes)):.1f}"
