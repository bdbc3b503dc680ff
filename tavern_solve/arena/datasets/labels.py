"""Converts positions to rows of training labels, with one batch probe for all their moves."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tavern_solve.arena.encoding import Encoding
from tavern_solve.arena.encoding_component import Actions
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import select_records
from tavern_solve.tablebase.base import BaseTablebase

type Arrays = dict[str, NDArray[Any]]

NO_ACTION = -1

_DEPTH_BOUND = 1 << 17  # greater than every depth


class MoveLabels(NamedTuple):
    """For each move of a batch: a score that is higher for a better move, and its labels for the side that makes it."""

    scores: NDArray[Any]
    columns: Arrays


class LabelBatch:
    """Non-terminal positions with all their moves. In a race, each position gets a random roll that has steps.

    Attributes:
        records: The positions.
        move_actions: For each move, its actions, padded with NO_ACTION.
        move_parents: For each move, the index of its position.
        children: For each move, the resulting position.
    """

    def __init__(self, encoding: Encoding, states: Sequence[bytes], rng: np.random.Generator) -> None:
        game = encoding.game
        self._encoding = encoding
        self._rolls = _draw_rolls(game, len(states), rng) if isinstance(game, RaceGame) else [None] * len(states)
        self.records = np.frombuffer(b"".join(states), game.dtype)

        # Few action sequences are distinct, so each is padded once and then referred to by its index.
        sequence_indices: dict[Actions, int] = defaultdict(count().__next__)
        move_sequences: list[int] = []
        move_counts = []
        children = bytearray()
        for state, roll in zip(states, self._rolls, strict=True):
            sequences = encoding.list_action_sequences(game.create_position(state), roll)
            move_sequences += map(sequence_indices.__getitem__, sequences)
            children += b"".join(sequences.values())
            move_counts.append(len(sequences))
        self._max_length = max(map(len, sequence_indices))
        padded_sequences = [
            (*actions, *[NO_ACTION] * (self._max_length - len(actions))) for actions in sequence_indices
        ]
        self.move_actions = np.array(padded_sequences, np.int16)[move_sequences]
        self.move_parents = np.repeat(np.arange(len(states)), move_counts)
        self.children = np.frombuffer(children, game.dtype)
        self._expanded_moves = self._draw_expanded_moves(rng)

    def _draw_expanded_moves(self, rng: np.random.Generator) -> NDArray[np.int16]:
        """Return, for each position, the actions of one random move that has several, or only NO_ACTION."""
        expanded_moves = np.full((len(self.records), self._max_length), NO_ACTION, np.int16)
        compound_moves = rng.permutation(np.flatnonzero((self.move_actions[:, 1:2] != NO_ACTION).any(axis=1)))
        parents, first_indices = np.unique(self.move_parents[compound_moves], return_index=True)
        expanded_moves[parents] = self.move_actions[compound_moves[first_indices]]
        return expanded_moves

    def create_rows(self, labels: MoveLabels) -> Arrays:
        """Return a row for each position, and one for each later action of its expanded move.

        An action gets the labels of the best move that continues with it.
        """
        moves, prefix_lengths = self._find_shared_prefixes()
        row_keys = self.move_parents[moves] * self._max_length + prefix_lengths
        actions = self.move_actions[moves, prefix_lengths]
        entry_keys = row_keys * self._encoding.action_count + actions
        order = np.lexsort((-labels.scores[moves], entry_keys))
        best_entries = order[np.diff(entry_keys[order], prepend=-1) != 0]
        moves = moves[best_entries]
        actions = actions[best_entries]
        row_keys, row_starts, rows = np.unique(row_keys[best_entries], return_index=True, return_inverse=True)
        parents, prefix_lengths = np.divmod(row_keys, self._max_length)
        columns = np.arange(len(rows)) - row_starts[rows]

        def pad_rows(values: NDArray[Any], fill_value: int) -> NDArray[Any]:
            table = np.full((len(row_keys), columns.max() + 1), fill_value, values.dtype)
            table[rows, columns] = values
            return table

        is_taken = np.arange(self._max_length) < prefix_lengths[:, None]
        taken = np.where(is_taken, self._expanded_moves[parents], NO_ACTION)[:, :-1]
        prefixes = [tuple(row[:length]) for row, length in zip(taken.tolist(), prefix_lengths.tolist(), strict=True)]
        rolls = [self._rolls[parent] for parent in parents.tolist()]
        legal_mask = np.zeros((len(row_keys), self._encoding.action_count), np.int8)
        legal_mask[rows, actions] = 1
        return {
            "observation": self._encoding.observe_batch(self.records[parents], rolls, prefixes),
            "legal_mask": legal_mask,
            "actions": pad_rows(actions, NO_ACTION),
            **{name: pad_rows(values[moves], 0) for name, values in labels.columns.items()},
            "position": select_records(self.records, parents),
            **({} if rolls[0] is None else {"roll": np.array(rolls)}),
            "taken": taken,
        }

    def _find_shared_prefixes(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return each move with the length of each proper prefix that it shares with its position's expanded move."""
        is_shared = np.ones(self.move_actions.shape, bool)
        is_equal = self.move_actions == self._expanded_moves[self.move_parents]
        is_shared[:, 1:] = np.logical_and.accumulate(is_equal, axis=1)[:, :-1]
        moves, prefix_lengths = np.nonzero(is_shared & (self.move_actions != NO_ACTION))
        return moves, prefix_lengths


def label_moves(tablebase: BaseTablebase, batches: Sequence[LabelBatch]) -> list[MoveLabels]:
    """Return the labels of each batch's moves, from one probe."""
    children = np.concatenate([batch.children for batch in batches])
    columns: Arrays
    scores: NDArray[Any]
    if tablebase.game.has_dice:
        first_side_wins, errors = tablebase.probe_batch(children)
        is_second_side = np.concatenate([batch.records["turn"][batch.move_parents] for batch in batches])
        scores = np.where(is_second_side, 1 - first_side_wins, first_side_wins)
        columns = {"values": scores, "errors": errors}
    else:
        values, depths = tablebase.probe_batch(children)
        scores = -values * (_DEPTH_BOUND - depths)
        columns = {"values": -values, "depths": np.where(values, depths + 1, -1)}
    bounds = np.cumsum([0, *(len(batch.children) for batch in batches)])
    spans = map(slice, bounds, bounds[1:], strict=False)
    return [MoveLabels(scores[span], {name: column[span] for name, column in columns.items()}) for span in spans]


def _draw_rolls(game: RaceGame, roll_count: int, rng: np.random.Generator) -> list[str | None]:
    rolls = [roll for roll in game.rolls if roll.throw.orders[0]]
    weights = np.array([float(roll.chance) for roll in rolls])
    return [rolls[index].name for index in rng.choice(len(rolls), roll_count, p=weights / weights.sum()).tolist()]
