"""The player that takes its moves from the tables, or from a proven strategy."""

import random
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from tavern_solve._util.text import format_value
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.arena.players.builtin import SearchPlayer
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.tablebase.base import TablesLocation
from tavern_solve.tablebase.depth.batch import get_move_outcomes
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.move_value import compute_regret
from tavern_solve.tablebase.ranking import Ranking, is_complete, is_decided, list_equivalent_moves

DRAW_STYLES = ("traps", "random")

_HISTORY_PLIES = 400  # that are checked for a repetition


class PerfectPlayer(Player):
    """Plays the fastest win and the longest loss, and in a race the highest win probability.

    A proven strategy identifies no losing move, so there a mistake is a move that leaves the strategy. With `errors`
    and no `fallback`, a game that started inside the strategy continues by search once it has left it.

    Args:
        game: The game to play.
        tables_dir: The table directory.
        errors: The probability of a deliberate mistake, in each position that allows one.
        fallback: The player for positions of unknown value. Without one, they raise MissingTableError.
        draws: "traps" for the drawing move that leaves the most losing replies, or "random" for any.
        threads: The number of threads for probes and builds.

    Raises:
        InputError: `errors` or `draws` is invalid, or `game` has no tables.
    """

    def __init__(
        self,
        game: Game,
        tables_dir: TablesLocation = None,
        errors: float = 0.0,
        fallback: Player | None = None,
        draws: str = "traps",
        threads: int | None = None,
    ) -> None:
        if not 0 <= errors <= 1:
            raise InputError(f"The perfect player's errors must be a probability from 0 to 1, got {errors}.")
        if draws not in DRAW_STYLES:
            raise InputError(
                f"The perfect player's draws must be {' or '.join(DRAW_STYLES)}, got {format_value(draws)}."
            )
        settings = [f"errors={errors:g}"] * bool(errors) + [f"draws={draws}"] * (draws != DRAW_STYLES[0])
        settings += [f"fallback={fallback.name}"] if fallback else []
        self.name = f"perfect:{','.join(settings)}".rstrip(":")
        self._tablebase = open_tablebase(game, tables_dir, threads=threads)
        self._table_directory = tables_dir
        self._error_rate = errors
        self._sets_traps = draws == "traps"
        self._fallback = fallback
        self._recovery_player: Player | None = None
        if fallback:  # no table is then built during play, so a game that is quick to solve is solved now
            with suppress(MissingTableError):
                self._tablebase.probe(self._tablebase.game.start())

    def choose(self, turn: Turn) -> str:
        return self._choose_known_moves([turn])[0] or self._get_fallback().choose(turn)

    def choose_all(self, turns: Sequence[Turn]) -> list[str]:
        moves = self._choose_known_moves(turns)
        unknown_turns = [turn for turn, move in zip(turns, moves, strict=True) if move is None]
        fallback_moves = iter(self._get_fallback().choose_all(unknown_turns) if unknown_turns else ())
        return [move or next(fallback_moves) for move in moves]

    def get_time_limit(self, turn: Turn) -> float | None:
        return self._fallback.get_time_limit(turn) if self._fallback else super().get_time_limit(turn)

    def get_identity_fields(self) -> Sequence[object]:
        return "perfect", self._tablebase.game, self._error_rate, self._sets_traps, self._fallback

    def check_position(self, position: TwoPlayerPosition) -> None:
        if self._fallback is None:
            self._require_value(position)

    def new_game(self) -> None:
        if fallback := self._fallback or self._recovery_player:
            fallback.new_game()

    def close(self) -> None:
        if fallback := self._fallback or self._recovery_player:
            fallback.close()

    def _get_fallback(self) -> Player:
        """Return `fallback`, or else the search for positions outside a proven strategy, created on first use."""
        if self._fallback:
            return self._fallback
        if self._recovery_player is None:
            game = cast("BoardGame", self._tablebase.game)
            self._recovery_player = SearchPlayer(game, use_tables=True, tables=self._table_directory)
        return self._recovery_player

    def _can_fall_back(self, turn: Turn) -> bool:
        """Return whether the player can continue the game of `turn` in positions of unknown value."""
        if self._fallback:
            return True
        if not (self._error_rate and isinstance(self._tablebase, Tablebase)):
            return False
        start = turn.earlier[0] if turn.earlier else turn.position
        return self._tablebase.probe_if_built(cast("Position", start)).source == "proof"

    def _choose_known_moves(self, turns: Sequence[Turn]) -> list[str | None]:
        """Return a move for each turn, or None where the fallback must choose."""
        rankings = self._tablebase.rank_turns([(turn.position, turn.roll) for turn in turns])
        rngs = [random.Random(turn.seed) for turn in turns]
        selections = list(map(self._select_candidates, turns, rankings, rngs, strict=False))
        candidates = [moves for moves, _ in selections]
        tie_indices = [index for index, (moves, is_draw) in enumerate(selections) if is_draw and len(moves) > 1]
        if self._sets_traps and tie_indices:
            trap_moves = _select_trap_moves(
                cast("Tablebase", self._tablebase),  # only a board game has draws
                [turns[index] for index in tie_indices],
                [candidates[index] for index in tie_indices],
            )
            for index, moves in zip(tie_indices, trap_moves, strict=True):
                candidates[index] = moves
        return [rng.choice(moves) if moves else None for rng, moves in zip(rngs, candidates, strict=True)]

    def _select_candidates(self, turn: Turn, ranking: Ranking, rng: random.Random) -> tuple[list[str], bool]:
        """Return the moves to choose among, and whether they are the drawing moves."""
        if not ranking:
            raise InputError(f"There is no move to choose in '{turn.position}': the game is over.")
        if not (self._fallback or is_complete(ranking)):
            ranking = self._complete_ranking(turn, ranking)
        if not is_decided(ranking):
            return [], False
        best_value = next(iter(ranking.values()))
        if rng.random() < self._error_rate:
            allow_unknown = not is_complete(ranking) and self._can_fall_back(turn)
            mistakes = [
                move
                for move, value in ranking.items()
                if compute_regret(best_value, value) or (allow_unknown and not value.is_known)
            ]
            if mistakes:
                return mistakes, False
        return list_equivalent_moves(ranking), best_value.is_draw

    def _complete_ranking(self, turn: Turn, ranking: Ranking) -> Ranking:
        """Build the missing tables that are quick to build, and rank the moves again.

        Raises:
            MissingTableError: The best move is still unknown, and the player cannot fall back.
        """
        try:
            self._require_value(turn.position)
            if self._tablebase.has_table(turn.position):
                for _, child in turn.position.successors():  # their tables may have been removed
                    self._require_value(child)
            elif is_decided(ranking):  # by a proof, which covers only some moves
                return ranking
        except MissingTableError:
            if not (is_decided(ranking) or self._can_fall_back(turn)):
                raise
        return self._tablebase.rank_turn(turn.position, turn.roll)

    def _require_value(self, position: TwoPlayerPosition) -> None:
        try:
            self._tablebase.probe(position)
        except MissingTableError as error:
            raise MissingTableError(f"{error} Or let it search there, as perfect:fallback=search") from None


def _select_trap_moves(
    tablebase: Tablebase, turns: Sequence[Turn], drawing_moves: Sequence[list[str]]
) -> list[list[str]]:
    """Select each turn's drawing moves that leave the most losing replies, and then the fewest replies in all.

    A move that repeats a position ranks last, since that trap has failed and a repetition can end the game.
    """
    child_states = [
        [turn.position.play(move).state for move in moves] for turn, moves in zip(turns, drawing_moves, strict=True)
    ]
    codes, reply_counts = tablebase.probe_child_codes([state for states in child_states for state in states])
    parent_indices = np.repeat(np.arange(len(reply_counts)), reply_counts)
    losing_counts = np.bincount(parent_indices[get_move_outcomes(codes) < 0], minlength=len(reply_counts))
    counts = zip(losing_counts.tolist(), reply_counts.tolist(), strict=True)
    trap_moves = []
    for turn, moves, states in zip(turns, drawing_moves, child_states, strict=True):
        previous_states = {position.state for position in turn.earlier[-_HISTORY_PLIES:]}
        scores = [
            (state not in previous_states, losing_count, -reply_count)
            for state, (losing_count, reply_count) in zip(states, counts, strict=False)
        ]
        best_score = max(scores)
        trap_moves.append([move for move, score in zip(moves, scores, strict=True) if score == best_score])
    return trap_moves
