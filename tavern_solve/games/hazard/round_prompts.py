"""The prompts and hints of `play hazard`. The user confirms each of their own throws."""

from tavern_solve.games.hazard.game import NO_MARK, Hazard
from tavern_solve.games.hazard.odds import hazard_odds
from tavern_solve.reports.html import format_percent
from tavern_solve.terminal.play_coins import RoundPrompts


class HazardPrompts(RoundPrompts[Hazard]):
    _state = NO_MARK

    @property
    def is_in_progress(self) -> bool:
        return self._state != NO_MARK

    def format_round_prompt(self, caster: int, caster_name: str) -> str:
        if caster != self.user_seat:
            return f"Press Enter, and {caster_name} casts: "
        return super().format_round_prompt(caster, caster_name)

    def format_throw_prompt(self, seat: int) -> str | None:
        if seat == self.user_seat and self.is_in_progress:
            return f"The mark is {self._state}. Press Enter to throw: "
        return None

    def record_throw(self, faces: list[int]) -> None:
        self._state = self.game.get_next_state(self._state, sum(faces))

    def format_odds(self, player_count: int) -> str:
        odds = hazard_odds(self.game)
        if self.is_in_progress:
            return f"with this mark you win {format_percent(odds.by_mark[self._state])} of games"
        return f"the caster wins {format_percent(odds.caster_wins)} of games"
