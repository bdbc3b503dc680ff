"""Plays Hazard throw by throw, in text."""

from collections.abc import Sequence
from fractions import Fraction

from tavern_solve.dice.narration import Narrator
from tavern_solve.games.hazard.game import LOST, NO_MARK, WON, Hazard


class HazardNarrator(Narrator[Hazard]):
    def resolve_round(self, coins: Sequence[int], caster: int) -> tuple[list[int], int]:
        caster_wins, _ = self.play_game(caster)
        gains, next_caster = self.game.settle_round(coins, caster, caster_wins)
        self.write_gains(gains)
        return gains, next_caster

    def play_game(self, caster: int) -> tuple[bool, int]:
        """Throw until the game ends, and return whether the caster won and the number of throws."""
        state = NO_MARK
        throw_count = 0
        while state not in (WON, LOST):
            first_face, second_face = self.throw_dice(caster)
            throw_count += 1
            total = first_face + second_face
            mark = state
            state = self.game.get_next_state(mark, total)
            if state == WON:
                result = "the mark, and wins" if total == mark else "and wins"
            else:
                result = "and loses" if state == LOST else "and throws again" if mark else "which is the mark"
            self.write_line(f"{self.names[caster]} throws {first_face} and {second_face}: {total}, {result}.")
        return state == WON, throw_count

    def write_gains(self, gains: Sequence[int | Fraction]) -> None:
        payments = [
            f"{name} {'takes' if gain > 0 else 'pays'} {abs(float(gain)):,.10g}"
            for name, gain in zip(self.names, gains, strict=True)
            if gain
        ]
        self.write_line(", ".join(payments) + ".")
