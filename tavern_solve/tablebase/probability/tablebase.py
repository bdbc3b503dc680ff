"""The tablebase of a race, whose cells hold win probabilities."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tavern_solve.core.game import Game
from tavern_solve.core.race_game import RaceGame, RacePosition, Roll
from tavern_solve.errors import InputError
from tavern_solve.tablebase.base import MAX_UNBATCHED_PROBES, BaseTablebase, SliceNames, States
from tavern_solve.tablebase.move_value import MoveValue, WinProbability
from tavern_solve.tablebase.partition import TERMINAL_KEY, Slice, create_partition
from tavern_solve.tablebase.probability import export, verify
from tavern_solve.tablebase.probability.batch import BatchProber, WinProbabilities, locate_states
from tavern_solve.tablebase.probability.partition import RacePartition
from tavern_solve.tablebase.probability.stats import RaceStats, compute_stats
from tavern_solve.tablebase.ranking import rank_values
from tavern_solve.tablebase.verdict import UNKNOWN

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tavern_solve.tablebase.export import SliceExporter
    from tavern_solve.tablebase.verify import SliceVerifier


class Chance(NamedTuple):
    """White's win probability with best play on both sides. The true probability is within `error` of it."""

    white_wins: float
    error: float

    def of(self, side: str) -> float:
        """Return the probability that `side`, "white" or "red", wins."""
        return {"white": self.white_wins, "red": 1 - self.white_wins}[side]


class RankedPlay(NamedTuple):
    """A way to play a roll. `wins` is the win probability of its player, and `position` is the position after it."""

    move: str
    wins: float
    white_wins: float
    error: float
    position: RacePosition


class RaceTablebase(BaseTablebase[RacePosition, Chance, RacePartition]):
    """The tables of a race under its rules. See `BaseTablebase` for the arguments."""

    game: RaceGame

    def probe(self, position: RacePosition) -> Chance:
        """Return white's win probability in `position`, before the roll.

        Raises:
            MissingTableError: Its table is missing and slow to build.
        """
        key, cell = self.partition.locate_position(position)
        if key == TERMINAL_KEY:
            probability = float(cell)
            error = 0.0
        else:
            table = self._loader.load_table(key)
            probability = table.read_cell(cell) / table.summary["scale"]
            error = table.summary["error"]
        return Chance(probability if position.turn == "white" else 1 - probability, error)

    def rank_moves(self, position: RacePosition, roll: Roll | str | int | Sequence[int]) -> list[RankedPlay]:
        """Return every way to play `roll`, best first. Two that differ by less than their errors may be in any order.

        Raises:
            MissingTableError: As for `probe`.
        """
        children = dict(position.successors(roll))
        chances = {move: self.probe(child) for move, child in children.items()}
        ranking = rank_values((move, _get_move_value(position, *chance)) for move, chance in chances.items())
        return [RankedPlay(move, value.wins, *chances[move], children[move]) for move, value in ranking.items()]

    def probe_batch(self, records: NDArray[Any]) -> WinProbabilities:
        """Probe many positions at once.

        Args:
            records: An array with the fields of `game.dtype`.

        Returns:
            White's win probabilities and their error bounds, each with the shape of `records`.

        Raises:
            InvalidPositionError: A record is not a position of the game.
            MissingTableError: As for `probe`.
        """
        return self.batch_prober.probe_states(self.game.as_records(records)).reshape(records.shape)

    @cached_property
    def batch_prober(self) -> BatchProber:
        """The prober for batches of states that are already validated."""
        return BatchProber(self.game, self._loader)

    def error(self, slice: str) -> float:
        """Return the bound on the error of every probability in `slice`."""
        return float(self._loader.load_table(self.partition.parse_slice(slice).key).summary["error"])

    def stats(self, slices: SliceNames) -> list[RaceStats]:
        """Return the distribution of probabilities in each slice, and its digest. Every cell is read."""
        return self._scan_tables(self.parse_slices(slices), "statistics", partial(compute_stats, self.partition))

    def rank_turns(self, turns: Sequence[tuple[RacePosition, str | None]]) -> list[dict[str, MoveValue]]:
        successors = [dict(position.successors(roll)) for position, roll in turns]
        chances = iter(self._probe_if_built([child for children in successors for child in children.values()]))
        return [
            rank_values(
                (move, _get_move_value(position, *chance) if chance else UNKNOWN)
                for move, chance in zip(children, chances, strict=False)
            )
            for (position, _), children in zip(turns, successors, strict=True)
        ]

    def require_ranking(self, position: RacePosition, roll: str | None) -> dict[str, WinProbability]:
        return {play.move: WinProbability(play.wins, play.error) for play in self.rank_moves(position, roll or "")}

    def get_slice_keys(self, records: States) -> NDArray[np.int64]:
        return locate_states(self.game, records)[0]

    def _probe_if_built(self, positions: list[RacePosition]) -> list[tuple[float, float] | None]:
        """Return white's win probability and its error for each position, or None if its table is not built."""
        if len(positions) <= MAX_UNBATCHED_PROBES:
            return [self.probe(position) if self.has_table(position) else None for position in positions]
        records = self.game.to_array(positions)
        is_built = self.are_built(self.get_slice_keys(records))
        probabilities, errors = self.batch_prober.probe_states(records[is_built])
        chances = zip(probabilities.tolist(), errors.tolist(), strict=True)
        return [next(chances) if has_table else None for has_table in is_built.tolist()]

    def _get_slice_key(self, position: RacePosition) -> int:
        return self.partition.locate_position(position)[0]

    def _create_partition(self, game: Game) -> RacePartition:
        if not isinstance(game, RaceGame):
            raise InputError(f"{game.name} is not a race, so it has no tables of win probabilities.")
        return create_partition(game, RacePartition)

    def _create_exporter(self, slice: Slice) -> SliceExporter:
        return export.ProbabilityExporter(self.game, self._loader, slice)

    def _create_verifier(self) -> SliceVerifier:
        # A new prober reads the files again, where `batch_prober` may hold them in memory.
        return partial(verify.verify_probability_slice, self.store, BatchProber(self.game, self._loader))


def _get_move_value(position: RacePosition, white_wins: float, error: float) -> WinProbability:
    """Convert white's probability after a move to that of the side to move in `position`."""
    return WinProbability(white_wins if position.turn == "white" else 1 - white_wins, error)
