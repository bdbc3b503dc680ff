"""A game in progress, as the board page's URL encodes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Self

from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.explorer.urls import MAX_SEED, build_url, get_choice_param, get_int_param, get_text_param

MAX_PLIES = 2000

# A request names only a strength. The player specs are fixed here, because a spec can name a command to run.
PLAYER_SPECS = {
    "random": "random",
    "easy": "search:depth=1,time=1",
    "medium": "search:depth=3,time=1",
    "hard": "search:nodes=200000,time=1",
    "best": "search:time=1",  # only for positions that no table covers
}


@dataclass(frozen=True, kw_only=True)
class GameSession:
    """A line of moves with a cursor. The first `ply` moves have been played, and the rest can be stepped through."""

    positions: Sequence[TwoPlayerPosition]
    moves: Sequence[str] = ()
    ply: int = 0
    chosen_roll: str | None = None
    seed: int
    opponent: str | None  # a key of PLAYER_SPECS, or None if the user moves for both sides
    user_side: str | None  # None without an opponent
    values_setting: str | None
    view: str | None

    @classmethod
    def from_request(cls, game: TwoPlayerGame) -> Self:
        """Parse the current request's query. Raise InputError if a parameter is invalid."""
        opponent = get_choice_param("against", PLAYER_SPECS)
        start = cls(
            positions=[game.position(get_text_param("position"))],
            seed=get_int_param("seed", 0, MAX_SEED) or 0,
            opponent=opponent,
            user_side=(get_choice_param("side", game.sides) or game.sides[0]) if opponent else None,
            values_setting=get_choice_param("values", ("on", "off")),
            view=get_choice_param("view", ("flipped",)),
        )
        session = start.append_moves(game.split_moves(get_text_param("moves") or ""))
        ply = get_int_param("at", 0, len(session.moves))
        roll = game.normalize_roll(get_text_param("roll")) if game.has_dice and not opponent else None
        return replace(session, ply=session.ply if ply is None else ply, chosen_roll=roll)

    @property
    def game(self) -> TwoPlayerGame:
        return self.positions[0].game

    @property
    def position(self) -> TwoPlayerPosition:
        return self.positions[self.ply]

    @cached_property
    def roll(self) -> str | None:
        """The roll to play. A random one depends only on the seed and the ply, so going back does not change it."""
        played_roll = self.game.get_move_roll(self.moves[self.ply]) if self.ply < len(self.moves) else None
        return self.chosen_roll or played_roll or self.game.draw_roll(Random(f"{self.seed} {self.ply}"))

    @property
    def shows_values(self) -> bool:
        return self.values_setting == "on" if self.values_setting else not self.opponent

    @property
    def is_program_turn(self) -> bool:
        return bool(self.opponent) and self.position.turn != self.user_side

    def append_moves(self, new_moves: Sequence[str]) -> Self:
        """Return the session after `new_moves`, which replace any moves beyond the cursor."""
        if (ply_count := self.ply + len(new_moves)) > MAX_PLIES:
            raise InputError(f"moves may have at most {MAX_PLIES:,} plies, got {ply_count:,}.")
        positions = list(self.positions[: self.ply + 1])
        moves = list(self.moves[: self.ply])
        for text in new_moves:
            move, child = self.game.make_move(positions[-1], text)
            moves.append(move)
            positions.append(child)
        return replace(self, positions=positions, moves=moves, ply=len(moves), chosen_roll=None)

    def go_to_ply(self, ply: int) -> Self:
        """Return the session with its cursor at `ply`."""
        return replace(self, ply=ply, chosen_roll=None)

    def play_user_move(self, text: str) -> Self:
        """Play the user's move. Later moves are discarded, unless it repeats `moves[ply]` and there is no opponent.

        The program replies only at the end of `moves`, so against it every move must end the list.
        """
        if self.is_program_turn and not self.position.outcome():
            raise InputError(f"It is not your turn: the program plays {self.position.turn}.")
        move, _ = self.game.make_move(self.position, text, self.roll if self.opponent or ":" not in text else None)
        if not self.opponent and move in self.moves[self.ply : self.ply + 1]:
            return self.go_to_ply(self.ply + 1)
        return self.append_moves([move])

    def get_params(self, **overrides: object) -> dict[str, object]:
        """Return the query parameters from which `from_request` restores this session."""
        start = self.positions[0]
        return {
            "position": None if start == self.game.start() else start,
            "moves": " ".join(self.moves),
            "at": self.ply if self.ply < len(self.moves) else None,
            "roll": self.chosen_roll,
            "against": self.opponent,
            "side": self.user_side,
            "seed": self.seed or None,
            "values": self.values_setting,
            "view": self.view,
        } | overrides

    def build_url(self, **overrides: object) -> str:
        """Return the URL of this session's board page."""
        return build_url(self.game, **self.get_params(**overrides))
