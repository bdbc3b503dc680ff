"""Runs a player on a test suite, and records its moves and faults."""

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress

from tavern_solve._util.progress import ProgressCallback
from tavern_solve._util.text import format_value, sanitize_line
from tavern_solve.arena.grading.results import Answer
from tavern_solve.arena.grading.suite import Question
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.arena.players.python import call_player, preserve_global_rngs, seed_global_rngs
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.arena.process.pool import WorkerPool
from tavern_solve.errors import IllegalMoveError, InvalidMoveError, TavernError
from tavern_solve.search.limits import Limits

BATCH_SIZE = 256
MAX_CONSECUTIVE_FAULTS = 10  # a thousand hangs would take hours

_PROGRESS_INTERVAL = 0.25
_CLOSE_TIMEOUT = 0.25  # for the moves in progress, after an error or Ctrl-C


class SuiteRunner:
    """The queue of unanswered questions, and the answers so far. Each question has its own seed."""

    def __init__(self, questions: Sequence[Question], seed: int, limits: Limits) -> None:
        rng = random.Random(seed)
        self._questions = questions
        self._turns = [
            Turn(question.position, question.roll, rng.getrandbits(63), limits=limits) for question in questions
        ]
        self._pending_indices = deque(range(len(questions)))
        self._lock = threading.Lock()
        self._answers: dict[int, Answer] = {}

    @property
    def answers(self) -> list[Answer]:
        return [self._answers[index] for index in range(len(self._questions))]

    def run_in_process(self, player: Player, on_progress: ProgressCallback) -> None:
        """Run `player` in the calling thread, with the global random generators seeded."""
        with preserve_global_rngs():
            seed_global_rngs(self._turns[0].seed)
            for fraction in self._run_player(player, progress_interval=0):
                on_progress(fraction)

    def run_in_pool(
        self,
        create_player: Callable[[], AbstractContextManager[Player]],
        worker_count: int,
        on_progress: ProgressCallback,
    ) -> None:
        """Run up to `worker_count` copies of a player, each of which takes questions from the shared queue."""
        pool = WorkerPool(create_player)
        try:
            for fraction in pool.map_unordered(self._run_player, [_PROGRESS_INTERVAL] * worker_count, worker_count):
                on_progress(fraction)
            on_progress(1)
        finally:
            with self._lock:
                self._pending_indices.clear()
            pool.close(_CLOSE_TIMEOUT)

    def _run_player(self, player: Player, progress_interval: float) -> Iterator[float]:
        """Answer questions until none is pending. Yield the answered fraction every `progress_interval` seconds."""
        fault_count = 0
        progress_time = time.monotonic()
        while indices := self._take_indices(BATCH_SIZE if player.batches else 1):
            batch_moves = {}
            if len(indices) > 1:
                with suppress(PlayerError):  # the questions are then asked singly, to find the one at fault
                    batch_moves = self._choose_moves(player, indices)
            for index in indices:
                answer = self._answers[index] = self._answer_question(player, index, batch_moves)
                fault_count = 0 if answer.fault in (None, "illegal move") else fault_count + 1
                if fault_count == MAX_CONSECUTIVE_FAULTS:
                    raise TavernError(
                        f"{player.name} failed in {fault_count} positions in a row, so it was not graded. "
                        f"In '{answer.question.position}', {answer.reason}."
                    )
            if (now := time.monotonic()) - progress_time >= progress_interval:
                progress_time = now
                yield len(self._answers) / len(self._questions)

    def _take_indices(self, max_count: int) -> list[int]:
        with self._lock:
            return [self._pending_indices.popleft() for _ in range(min(max_count, len(self._pending_indices)))]

    def _choose_moves(self, player: Player, indices: list[int]) -> dict[int, str]:
        turns = [self._turns[index] for index in indices]
        return call_player(lambda: dict(zip(indices, player.choose_all(turns), strict=True)))

    def _answer_question(self, player: Player, index: int, batch_moves: dict[int, str]) -> Answer:
        question = self._questions[index]
        try:
            move = batch_moves[index] if index in batch_moves else self._choose_moves(player, [index])[index]
        except PlayerError as error:
            return Answer(question, None, error.fault, sanitize_line(str(error)))
        if isinstance(move, str) and move in question.ranking:
            return Answer(question, move)
        try:
            return Answer(question, question.position.game.make_move(question.position, move, question.roll)[0])
        except InvalidMoveError, IllegalMoveError:
            return Answer(question, None, "illegal move", f"it played {format_value(move)}")
