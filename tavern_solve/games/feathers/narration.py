"""Plays Feathers throw by throw, in text."""

from collections.abc import Sequence

from tavern_solve.dice.narration import Narrator
from tavern_solve.games.feathers.game import Feathers


class FeathersNarrator(Narrator[Feathers]):
    def resolve_round(self, coins: Sequence[int], caster: int) -> tuple[list[int], int]:
        active_seats = [seat for seat, bankroll in enumerate(coins) if bankroll]
        leaders = self.throw_hands(active_seats)
        gains, remainder = self.game.settle_round(coins, leaders)
        prize = f"the pot of {len(active_seats)}"
        if len(leaders) > 1 and remainder < len(active_seats):
            self.write_split(leaders, prize)
            prize = "the odd coin" if remainder == 1 else f"the {remainder} odd coins"
        if remainder or len(leaders) == 1:
            gains[self.break_tie(leaders, prize)] += remainder
        return gains, caster

    def throw_hands(self, seats: Sequence[int]) -> list[int]:
        """Throw once for each of `seats`, and return those with the best rank."""
        rank_indices = {}
        for seat in seats:
            faces = sorted(self.throw_dice(seat), reverse=True)
            rank_indices[seat] = self.game.get_rank_index(faces)
            rank = self.game.ranks[rank_indices[seat]]
            self.write_line(f"{self.names[seat]} throws {', '.join(map(str, faces))}: {rank}.")
        return [seat for seat in seats if rank_indices[seat] == min(rank_indices.values())]

    def break_tie(self, leaders: Sequence[int], prize: str) -> int:
        """Let `leaders` throw again until one remains, and return that seat."""
        while len(leaders) > 1:
            self.write_line(f"{self._format_names(leaders)} are level, and throw again for {prize}.")
            leaders = self.throw_hands(leaders)
        self.write_line(f"{self.names[leaders[0]]} takes {prize}.")
        return leaders[0]

    def write_split(self, leaders: Sequence[int], prize: str) -> None:
        self.write_line(f"{self._format_names(leaders)} divide {prize}.")

    def _format_names(self, seats: Sequence[int]) -> str:
        *other_names, last_name = (self.names[seat] for seat in seats)
        return f"{', '.join(other_names)} and {last_name}"
