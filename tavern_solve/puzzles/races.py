"""Race puzzles: the best way to play a roll, where the natural move is clearly worse."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve.core.race_game import STATE, RacePosition
from tavern_solve.core.registry import get_component
from tavern_solve.core.symmetry import compute_canonical_key
from tavern_solve.puzzles.pool import PuzzleCandidate
from tavern_solve.puzzles.puzzle import Puzzle, compute_puzzle_id
from tavern_solve.puzzles.rating import NATURAL_MOVE_WEIGHT, compute_difficulty, score_themes
from tavern_solve.puzzles.themes import PuzzleComponent, Theme

if TYPE_CHECKING:
    from tavern_solve.puzzles.criteria import PuzzleCriteria
    from tavern_solve.tablebase.probability.tablebase import RaceTablebase

MIN_MARGIN = 15  # over the natural move, in thousandths of a win

_MIN_LEAD = 0.005  # in win probability, over every other move
_SOFTMAX_TEMPERATURES = (0.02, 0.04, 0.08, 0.16)  # one for each weak player
_GAMES_PER_JOB = 24
_ROLLS_PER_GAME = 8


class RacePuzzles(PuzzleComponent["RollAnalysis"], ABC):
    """The puzzle component of a race. A subclass sets `themes`, and defines the natural move."""

    @abstractmethod
    def select_natural_children(self, position: RacePosition, children: list[RacePosition]) -> list[RacePosition]:
        """Return those `children` of `position` that a simple heuristic rates highest."""

    def compute_position_key(self, position: RacePosition, roll: str) -> bytes:
        """Return a key that is equal for puzzles that are duplicates."""
        return compute_canonical_key(position)


class RollAnalysis:
    """The ways to play one roll, ranked by the tablebase."""

    def __init__(self, tablebase: RaceTablebase, position: RacePosition, roll: str) -> None:
        self.position = position
        self.roll = roll
        self.plays = tablebase.rank_moves(position, roll)
        self.best_play = self.plays[0]

    @cached_property
    def component(self) -> RacePuzzles:
        return get_component(self.position.game, RacePuzzles)()

    def compute_lead_over(self, move: str) -> float:
        """Return a lower bound on the win probability that the best play gains over `move`, given the errors."""
        play = next(play for play in self.plays if play.move == move)
        return (self.best_play.wins - self.best_play.error) - (play.wins + play.error)

    @property
    def lead(self) -> float:
        """The least lead of the best play over any other."""
        return min((self.compute_lead_over(play.move) for play in self.plays[1:]), default=0)

    @property
    def margin(self) -> int:
        """The least lead over a natural move, in whole thousandths."""
        return max(math.floor(1000 * min(map(self.compute_lead_over, self.natural_moves))), 0)

    @cached_property
    def natural_moves(self) -> list[str]:
        """The moves that the game's heuristic picks, the best of them first."""
        children = self.component.select_natural_children(self.position, [play.position for play in self.plays])
        return [play.move for play in self.plays if play.position in children]

    @cached_property
    def natural_child(self) -> RacePosition:
        """The position after the best natural move."""
        return self.position.play(self.natural_moves[0])

    def compute_difficulty(self) -> int:
        """Rate the roll by weak players that pick a play by softmax, with a bias to the natural moves."""
        probabilities = []
        for temperature in _SOFTMAX_TEMPERATURES:
            weights = [
                math.exp((play.wins - self.best_play.wins) / temperature)
                * (NATURAL_MOVE_WEIGHT if play.move in self.natural_moves else 1)
                for play in self.plays
            ]
            probabilities.append(weights[0] / sum(weights))
        return compute_difficulty(probabilities)

    def detect_themes(self) -> list[Theme]:
        return self.component.detect_themes(self)


def select_maxima(
    children: list[RacePosition], key: Callable[[RacePosition], int | tuple[int, ...]]
) -> list[RacePosition]:
    """Return the `children` for which `key` is greatest."""
    scores = list(map(key, children))
    best_score = max(scores)
    return [child for child, score in zip(children, scores, strict=True) if score == best_score]


def get_occupancy(position: RacePosition, side: str) -> int:
    """Return the bitboard of the pieces of `side`."""
    return int(STATE.unpack(position.state)[position.game.sides.index(side)])


def generate_race_puzzles(
    tablebase: RaceTablebase, slices: Sequence[str], criteria: PuzzleCriteria, rng: np.random.Generator
) -> Iterator[PuzzleCandidate]:
    """Yield puzzles from a few short sequences of best play, each from a random position of one slice."""
    game = tablebase.game
    partition = tablebase.partition
    weights = np.array([partition.count_cells(partition.parse_slice(name)) for name in slices], float) ** 0.5
    slice_name = slices[rng.choice(len(slices), p=weights / weights.sum())]
    records = tablebase.positions(slice_name, sample=_GAMES_PER_JOB, seed=int(rng.integers(1 << 62)))
    roll_probabilities = [float(roll.chance) for roll in game.rolls]
    for position in game.from_array(records):
        for ply, roll_index in enumerate(rng.choice(len(game.rolls), _ROLLS_PER_GAME, p=roll_probabilities)):
            if position.outcome():
                break
            analysis = RollAnalysis(tablebase, position, game.rolls[roll_index].name)
            if ply and analysis.lead >= _MIN_LEAD and analysis.margin >= MIN_MARGIN:
                if criteria.accepts_puzzle((candidate := _create_candidate(analysis)).puzzle):
                    yield candidate
                break
            position = analysis.best_play.position


def _create_candidate(analysis: RollAnalysis) -> PuzzleCandidate:
    position = analysis.position
    themes = analysis.detect_themes()
    puzzle = Puzzle(
        id=compute_puzzle_id(position, analysis.roll),
        position=position,
        goal="best",
        depth=1,
        solution=(analysis.best_play.move,),
        accepted=(analysis.best_play.move,),
        themes=tuple(theme.name for theme in themes),
        difficulty=analysis.compute_difficulty(),
        trap=(analysis.natural_moves[0],),
        margin=analysis.margin,
    )
    interest = score_themes(themes) + min(len(analysis.plays), 5) + min(analysis.margin / MIN_MARGIN, 4)
    position_key = analysis.component.compute_position_key(position, analysis.roll)
    return PuzzleCandidate(puzzle, interest, frozenset([position_key]))
