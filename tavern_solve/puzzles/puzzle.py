"""A puzzle, its texts, and the judging of answers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tavern_solve._util.formatting import format_count
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import Position
from tavern_solve.core.race_game import RacePosition
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.puzzles.themes import get_themes

Goal = Literal["win", "save", "survive", "best"]

MAX_DEPTH = 99
MAX_DIFFICULTY = 999

_ID_LETTERS = "bcdfghjklmnpqrstvwxz"  # no spreadsheet parses these as a number, a date or a word
_ID_LENGTH = 9

# The least difficulty of "medium" and of "hard". A line of several moves is far less often guessed than one move.
_LEVEL_THRESHOLDS = {"win": (50, 110), "save": (20, 30), "survive": (20, 30), "best": (14, 20)}


def get_difficulty_levels(goal: Goal) -> dict[str, range]:
    medium, hard = _LEVEL_THRESHOLDS[goal]
    return {"easy": range(1, medium), "medium": range(medium, hard), "hard": range(hard, MAX_DIFFICULTY + 1)}


def parse_goal(game: TwoPlayerGame, text: str | None) -> Goal:
    """Return the goal that `text` names, or the game's default goal for None. Raises InputError."""
    goals: tuple[Goal, ...] = ("best",) if game.has_dice else ("win", "save", "survive")
    for goal in goals:
        if text is None or normalize_input(text).lower() == goal:
            return goal
    raise InputError(f"In {game.name} the goal must be {' or '.join(goals)}, not {format_value(text)}.")


def compute_puzzle_id(position: TwoPlayerPosition, goal_or_roll: str) -> str:
    digest = hashlib.sha256(f"{position.game.cli_arguments} {position} {goal_or_roll}".encode()).digest()
    return "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in digest[:_ID_LENGTH])


class SolverTurn(NamedTuple):
    """One of the solver's turns. `roll` is None in a board game."""

    position: TwoPlayerPosition
    roll: str | None
    accepted: tuple[str, ...]


class Judgement(NamedTuple):
    """The result of `Puzzle.judge`. `reply` is the defender's move, if the last was correct and the puzzle goes on."""

    correct: bool
    solved: bool
    reply: str | None


@dataclass(frozen=True)
class Puzzle:
    """A position with one right answer. What is claimed depends on `goal`:

    - "win": the solver wins in `depth` plies, and at each turn but the last only one move does so in time.
    - "save": one move draws, however long play goes on, and every other loses within `depth` plies.
    - "survive": every move but one loses within `depth` plies. Nothing is claimed beyond them.
    - "best": in a race, one way to play the roll gives a better chance of winning than any other.

    Attributes:
        solution: The moves of both sides.
        accepted: Every correct last move.
        themes: The names of the themes, the most specific first.
        difficulty: From 1 to 999, or 0 for unrated.
        trap: A plausible first move that fails, and its refutation if that is known. In a race, the natural move.
        margin: In a race, a lower bound on the win probability that the natural move loses, in thousandths.
    """

    id: str
    position: TwoPlayerPosition
    goal: Goal
    depth: int
    solution: tuple[str, ...]
    accepted: tuple[str, ...]
    themes: tuple[str, ...] = ()
    difficulty: int = 0
    trap: tuple[str, ...] = ()
    margin: int = 0

    @property
    def game(self) -> TwoPlayerGame:
        """The game, with its rules."""
        return self.position.game

    @property
    def roll(self) -> str | None:
        """The roll to play in a race, or None in a board game."""
        return self.game.get_move_roll(self.solution[0]) if self.game.has_dice else None

    @property
    def level(self) -> str:
        """The difficulty as "easy", "medium", "hard" or "unrated"."""
        return next(
            (name for name, span in get_difficulty_levels(self.goal).items() if self.difficulty in span), "unrated"
        )

    @property
    def task(self) -> str:
        """The goal in words."""
        side = self.position.turn.capitalize()
        if isinstance(self.position, RacePosition):
            roll = self.position.game.describe_roll(self.roll or "").rstrip(",")
            return f"{side} has thrown {roll}. Find the best way to play it."
        if self.goal == "win":
            return f"{side} to play and win in {format_count((self.depth + 1) // 2, 'move')}."
        if self.goal == "save":
            return f"{side} to play. Find the only move that does not lose."
        return f"{side} to play. Find the only move that survives {self._format_horizon()}."

    @property
    def hint(self) -> str:
        """The hint of the first theme, and where to look, without the move."""
        theme_hint = get_themes(self.game)[self.themes[0]].hint if self.themes else ""
        if not isinstance(self.position, Position):
            return f"{theme_hint} It is not {self.trap[0]}.".strip() if self.trap else theme_hint
        origin, target = get_tactics(self.position.game).get_endpoints(self.solution[0])
        location = f"Move the piece on {origin}." if origin else f"Look along rank {target[1:]}." if target else ""
        return f"{theme_hint} {location}".strip()

    @property
    def theme_descriptions(self) -> dict[str, str]:
        """Each theme's name with its definition."""
        return {name: get_themes(self.game)[name].description for name in self.themes}

    @property
    def explanation(self) -> str:
        """What to print after the solution: other last moves, how it ends, and why the tempting move fails."""
        if self.goal == "best":
            regret = f"gives away at least {self.margin / 10:.1f} games in 100"
            return f"The natural {self.trap[0]} {regret}." if self.trap else ""
        alternatives = [move for move in self.accepted if move != self.solution[-1]]
        sentences = [f"The last move may also be {' or '.join(alternatives)}."] if alternatives else []
        if self.goal == "win":
            sentences.append(f"{self.positions()[-1].outcome()}.")
        else:
            conclusion = "This draws." if self.goal == "save" else "The game beyond that is not proven."
            sentences += [f"Every other move loses within {self._format_horizon()}.", conclusion]
        if self.trap:
            result = "does not win in time" if self.goal == "win" else "loses"
            preposition = "against" if self.goal == "win" else "to"
            refutation = f" {preposition} {' '.join(self.trap[1:])}" if self.trap[1:] else ""
            sentences.append(f"The tempting {self.trap[0]} {result}{refutation}.")
        return " ".join(sentences)

    def _format_horizon(self) -> str:
        return format_count(self.depth // 2, "enemy move")

    def positions(self) -> list[TwoPlayerPosition]:
        """Return the position before each move of the solution, and after the last."""
        positions = [self.position]
        for move in self.solution:
            positions.append(positions[-1].play(move))
        return positions

    def questions(self) -> list[SolverTurn]:
        """Return each of the solver's turns, with its correct moves."""
        positions = self.positions()
        last_ply = len(self.solution) - 1
        return [
            SolverTurn(positions[ply], self.roll, self.accepted if ply == last_ply else (self.solution[ply],))
            for ply in range(0, last_ply + 1, 2)
        ]

    def judge(self, moves: Sequence[str]) -> Judgement:
        """Judge the solver's moves so far.

        Args:
            moves: The solver's own moves, without the defender's replies.

        Returns:
            Whether all are correct, whether they complete the solution, and the reply to the last.

        Raises:
            InputError: `moves` is a string, is empty, or has more moves than the solver has turns.
            InvalidMoveError: A move is malformed.
            IllegalMoveError: A move is not legal.
        """
        turns = self.questions()
        if isinstance(moves, str) or not 1 <= len(moves) <= len(turns):
            raise InputError(
                f"moves must be a list of 1 to {len(turns)} of the solver's own moves, got {format_value(moves)}."
            )
        for move, (position, _, accepted) in zip(moves, turns, strict=False):
            if self.game.make_move(position, move)[0] not in accepted:
                return Judgement(correct=False, solved=False, reply=None)
        solved = len(moves) == len(turns)
        return Judgement(correct=True, solved=solved, reply=None if solved else self.solution[2 * len(moves) - 1])
