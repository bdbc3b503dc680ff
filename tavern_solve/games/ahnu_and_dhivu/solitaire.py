"""Ahnu and Dhivu as a solitaire for the fewest turns, and what that policy loses in the two-player race."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tavern_solve._util.formatting import format_duration, format_size
from tavern_solve._util.progress import Progress, ProgressCallback, scale_progress
from tavern_solve._util.resources import get_cpu_count
from tavern_solve._util.threads import ThreadPool, resolve_thread_count
from tavern_solve.core.race_game import STATE, RacePosition, Roll
from tavern_solve.errors import InputError
from tavern_solve.games.ahnu_and_dhivu.game import SCORES, AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.solver import RaceSolver, Regret, create_state_graph
from tavern_solve.tablebase.plan import BASE_MEMORY, require_memory
from tavern_solve.tablebase.probability.partition import round_up_error

_MIN_ANNOUNCED_SECONDS = 2


@dataclass(frozen=True)
class Blunder:
    """A move of the solitaire policy that is not best in the race.

    Attributes:
        position: The position before the roll.
        move: The policy's move.
        loss: The probability of winning that the move loses.
        error: A bound on the error of `loss`.
    """

    position: RacePosition
    move: str
    loss: float
    error: float


@dataclass(frozen=True)
class Giveaway:
    """White's probability of winning from the start, by who follows the solitaire policy. Anyone else plays best.

    Attributes:
        neither: The probability with best play by both.
        white: The probability if only white follows the policy.
        red: The probability if only red follows it.
        both: The probability if both follow it.
        error: A bound on the error of each probability.
        worst: The policy's costliest move in any position, or None if no move provably costs anything.
    """

    neither: float
    white: float
    red: float
    both: float
    error: float
    worst: Blunder | None

    def as_json(self) -> dict[str, object]:
        """Return the fields as a JSON object."""
        worst = self.worst and vars(self.worst) | {"position": str(self.worst.position)}
        return vars(self) | {"worst": worst}


class LoneDragon:
    """The policy that fills one dragon's head in the fewest expected turns. In a tie, it moves the foremost piece.

    Args:
        game: Ahnu and Dhivu, under any rules.

    Raises:
        InputError: `game` is another game.
    """

    def __init__(self, game: AhnuAndDhivu) -> None:
        if not isinstance(game, AhnuAndDhivu):
            raise InputError(f"{game.name} cannot be played alone. Only {AhnuAndDhivu.name} can.")
        self.game = game
        self._graph = create_state_graph(game)
        self._expected_turns, self._policy = self._graph.solve_solitaire()

    @property
    def error(self) -> float:
        """A bound on the error of `turns`. There is no iteration, and each level rounds at most eight times."""
        return round_up_error(8 * self.game.engine.max_level * float(self._expected_turns.max()) * 2**-53)

    def turns(self, position: RacePosition | None = None) -> float:
        """Return the expected number of turns that the side to move needs, including the current one.

        Args:
            position: The position, or None for the start position.
        """
        position = position or self.game.start()
        return float(self._expected_turns[self._get_hand_index(position, position.turn)])

    def rank_moves(self, position: RacePosition, roll: Roll | str | int | Sequence[int]) -> list[tuple[str, float]]:
        """Rank the moves of a roll by the expected number of turns.

        Args:
            position: The position before the roll.
            roll: The roll, in any form that `game.roll` accepts.

        Returns:
            Each move with the expected turns that it needs, including the current one. The policy's move is first.

        Raises:
            InvalidMoveError: `roll` is not a roll of this game.
        """
        roll = self.game.roll(roll)
        head_count = SCORES.index(int(roll.name))
        hand = self._get_hand_index(position, position.turn)
        successor = self._policy[hand, head_count - 1] if head_count else -1
        policy_hand = hand if successor < 0 else successor
        hands = {move: self._get_hand_index(child, position.turn) for move, child in position.successors(roll)}
        turns = {move: float(self._expected_turns[index]) for move, index in hands.items()}
        ranked_moves = sorted(hands, key=lambda move: (hands[move] != policy_hand, turns[move]))
        return [(move, max(turns[move], 1) if roll.throw.rolls_again else turns[move] + 1) for move in ranked_moves]

    def giveaway(
        self, *, threads: int | None = None, memory: int | None = None, progress: Progress | None = None
    ) -> Giveaway:
        """Solve the race in memory, with best play and against this policy. It reads and writes no tables.

        Args:
            threads: The number of threads. The default is one for each core.
            memory: The memory limit in bytes. The default is the free memory.
            progress: The receiver of progress reports. The default is silent.

        Returns:
            White's probability of winning under each choice of policies, and the policy's worst move.

        Raises:
            ResourceError: The race needs more memory than the limit.
        """
        progress = progress or Progress()
        last_key = 2 * self.game.engine.max_level
        policy_graph = self._graph.restrict_to_policy(self._policy, len(self._expected_turns) - 1)
        best_play = RaceSolver(self._graph, self._graph, last_key)
        solvers = [
            best_play,
            RaceSolver(policy_graph, self._graph, last_key),
            RaceSolver(policy_graph, policy_graph, last_key),
        ]
        byte_count = max(solver.byte_count for solver in solvers)
        end_times = np.cumsum([0, *(sum(map(solver.estimate_seconds, range(last_key + 1))) for solver in solvers)])
        end_times[1:] += end_times[1]  # the search for the worst move doubles the time of `best_play`
        seconds = end_times[-1] / min(resolve_thread_count(threads), get_cpu_count())
        if seconds > _MIN_ANNOUNCED_SECONDS:
            progress.note(
                f"Solving the race: about {format_duration(seconds)} and {format_size(byte_count)} of memory."
            )
        require_memory("This race", BASE_MEMORY + byte_count, memory)

        buffer = np.empty(byte_count, np.uint8)  # shared, so each solver's result is read before the next one runs
        end_fractions = end_times / end_times[-1]
        probabilities = []  # [solver][the side that moves first]
        try:
            with ThreadPool(threads) as thread_pool:
                for solver, start, stop in zip(solvers, end_fractions, end_fractions[1:], strict=False):
                    solver.set_buffer(buffer)
                    on_progress = scale_progress(progress.create_callback("the race"), start, stop)
                    if solver is best_play:
                        worst_move = self._find_worst_move(solver, thread_pool, on_progress)
                    solver.solve_through(solver.last_key, thread_pool, on_progress)
                    probabilities.append([solver.get_start_probability(is_red) for is_red in (False, True)])
        finally:
            progress.finish()
        return Giveaway(
            neither=probabilities[0][0],
            white=probabilities[1][0],
            red=1 - probabilities[1][1],  # the same race with red moving first, and the colours swapped
            both=probabilities[2][0],
            error=round_up_error(max(solver.error for solver in solvers)),
            worst=worst_move,
        )

    def _find_worst_move(
        self, solver: RaceSolver, thread_pool: ThreadPool, on_progress: ProgressCallback
    ) -> Blunder | None:
        """Run `solver` to its end, and return the policy's move with the greatest regret."""
        max_regret = Regret(0.0, 0, 0, 0)
        for on_slice_progress in solver.split_progress(solver.last_key, on_progress):
            solver.solve_next_slice(thread_pool, on_slice_progress)
            max_regret = max([max_regret, *solver.find_block_regrets(self._policy, thread_pool)])
        if max_regret.loss <= 2 * solver.error:
            return None
        hands = self._graph.hands
        position = RacePosition(self.game, STATE.pack(hands[max_regret.white_hand], hands[max_regret.red_hand], 0))
        move, _ = self.rank_moves(position, max_regret.score)[0]
        return Blunder(position, move, max_regret.loss, round_up_error(2 * solver.error))

    def _get_hand_index(self, position: RacePosition, side: str) -> int:
        holes = STATE.unpack(self.game.get_packed_state(position))[self.game.sides.index(side)]
        return self.game.engine.get_hand_index(holes)
