"""Draws a suite from the tables: seeded, stratified by phase and depth, and only where a mistake is possible."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from tavern_solve._util.progress import Progress, ProgressCallback, scale_progress
from tavern_solve._util.text import format_value
from tavern_solve._util.validation import check_range, resolve_seed
from tavern_solve.arena.grading.sample_games import play_sample_games
from tavern_solve.arena.grading.suite import Coverage, Question, Suite
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerPosition, require_two_player_game
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.tablebase.base import BaseTablebase, TablesLocation
from tavern_solve.tablebase.depth.batch import get_move_outcomes
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.partition import Phase, Slice
from tavern_solve.tablebase.probability.tablebase import RaceTablebase
from tavern_solve.tablebase.ranking import Ranking, is_complete, rank_by_child_verdicts
from tavern_solve.tablebase.verdict import DRAW, NO_CODE, decode_verdict

MAX_POSITIONS = 200_000

_PLAY_FRACTIONS = {"both": 0.5, "play": 1.0, "uniform": 0.0}  # by source
_COVERAGE_GAME_COUNT = 30
_MAX_GAMES_PER_BATCH = 250
_MAX_STATES_PER_BATCH = 10_000
_PROBES_PER_PHASE = 2  # in each game
_MAX_ENDING_PLIES = 20
_BURN_IN_PLIES = 2  # after a random ending, before a position counts as one from play
_OVERSAMPLING = 2  # candidates for each question, from which the rarer depths are selected

type _QuestionKey = tuple[bytes, str | None]  # a state and a roll


class _Candidate(NamedTuple):
    question: Question
    game_index: int | None  # of the game in which it arose


class _RankedTurn(NamedTuple):
    state_index: int
    position: TwoPlayerPosition
    roll: str | None
    ranking: Ranking


def draw_suite(
    game: Game | str,
    count: int = 1000,
    *,
    seed: int | None = None,
    source: str = "both",
    tables: TablesLocation = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Suite:
    """Draw distinct test positions from the tables. Small endings are built if they are missing.

    No two positions come from the same game, so a player's answers are independent of one another.

    Args:
        game: A board game or a race, or its name.
        count: The number of positions, from 1 to 200,000.
        seed: The random seed, or None for a new one.
        source: "play" for positions of fast games, "uniform" for random cells of the tables, "both" for half of each.
        tables: The table directory, a tablebase in it, or None for the default.
        threads: The number of threads, or None for the default.
        progress: Receives progress reports and notes.

    Returns:
        The suite. If fewer than `count` positions were found, one of its notes says so.

    Raises:
        InputError: An argument is invalid.
        MissingTableError: The tables gave no position in which a mistake is possible.
    """
    check_range("count", count, 1, MAX_POSITIONS)
    if source not in _PLAY_FRACTIONS:
        raise InputError(f"source must be one of {', '.join(_PLAY_FRACTIONS)}, got {format_value(source)}.")
    seed = resolve_seed(seed)
    progress = progress or Progress()
    tablebase = open_tablebase(require_two_player_game(game, "grade"), tables, threads=threads, progress=progress)
    tablebase.build_small_tables()
    sampler = _SuiteSampler(tablebase, seed)
    on_progress = progress.create_callback("drawing positions")
    play_fraction = _PLAY_FRACTIONS[source]
    try:
        sampler.sample_from_play(round(count * play_fraction), scale_progress(on_progress, 0, play_fraction))
        if source != "play":
            sampler.sample_uniformly(count - len(sampler.selected), scale_progress(on_progress, play_fraction, 1))
    finally:
        progress.finish()
    return sampler.create_suite(count)


class _SuiteSampler:
    def __init__(self, tablebase: BaseTablebase, seed: int) -> None:
        partition = tablebase.partition
        self._tablebase = tablebase
        self._game = tablebase.game
        self._seed = seed
        self._rng = np.random.default_rng(seed)
        self._get_phase = cache(lambda slice_key: partition.get_phase(partition.get_slice(slice_key)))
        self._slice_sizes: dict[Phase, dict[Slice, int]] = defaultdict(dict)
        for slice, cell_count in tablebase.get_built_sizes().items():
            self._slice_sizes[self._get_phase(slice.key)][slice] = cell_count
        self.selected: dict[_QuestionKey, Question] = {}
        self._notes: list[str] = []
        self._coverage_games = self._play_from_start(_COVERAGE_GAME_COUNT)

    def create_suite(self, requested_count: int) -> Suite:
        questions = list(self.selected.values())
        if not questions:
            raise MissingTableError(
                f"The tables of {self._game.cli_arguments} gave no position in which a mistake is possible. "
                f"Build larger ones with `tavern-solve tables build {self._game.cli_arguments} --up-to N`."
            )
        if len(questions) < requested_count:
            self._notes.append(
                f"Only {len(questions):,} of the {requested_count:,} positions were found: in the tables that have "
                "been built, few allow a mistake."
            )
        questions = [questions[index] for index in self._rng.permutation(len(questions)).tolist()]
        phases = [phase.name for phase in sorted(self._slice_sizes)]
        return Suite(self._game, questions, self._seed, phases, self._measure_coverage(), self._notes)

    def sample_from_play(self, count: int, on_progress: ProgressCallback) -> None:
        if not (count and self._slice_sizes):
            return
        histories = self._coverage_games
        reaches_tables = 4 * sum(map(self._reaches_tables, histories)) >= len(histories)
        if not reaches_tables:
            self._notes.append("Games from the start seldom reach the tables, so play began at random endings.")
            histories = []
        candidates: dict[_QuestionKey, _Candidate] = {}
        played_count = 0
        usable_count = 0  # games that gave a position that no other did
        while True:
            batch = self._find_candidates(histories, played_count)
            batch_by_key = {_get_question_key(candidate.question): candidate for candidate in batch}
            new_candidates = {key: candidate for key, candidate in batch_by_key.items() if key not in candidates}
            candidates |= new_candidates
            played_count += len(histories)
            usable_count += len({candidate.game_index for candidate in new_candidates.values()})
            on_progress(min(usable_count / count, 1))
            if usable_count >= count or played_count > 200 + 10 * usable_count:
                break
            estimated_games = (count - usable_count) * (played_count + 1) // (usable_count + 1)
            batch_size = min(estimated_games + 8, _MAX_GAMES_PER_BATCH)
            histories = self._play_from_start(batch_size) if reaches_tables else self._play_from_endings(batch_size)
        self._select_stratified(candidates.values(), count)

    def sample_uniformly(self, count: int, on_progress: ProgressCallback) -> None:
        """Sample every phase equally. One in which mistakes are seldom possible is dropped, and the others fill in."""
        questions: dict[Phase, dict[_QuestionKey, Question]] = {phase: {} for phase in sorted(self._slice_sizes)}
        attempt_counts = dict.fromkeys(questions, 0)
        active_phases = list(questions)
        target_count = _OVERSAMPLING * count
        while active_phases and (total_count := sum(map(len, questions.values()))) < target_count:
            on_progress(total_count / target_count)
            phase = min(active_phases, key=lambda phase: len(questions[phase]))
            missing_count = (target_count - total_count) // len(active_phases)
            estimated_attempts = missing_count * (attempt_counts[phase] + 1) // (len(questions[phase]) + 1)
            batch_size = min(estimated_attempts + 16, _MAX_STATES_PER_BATCH)
            states = self._tablebase.sample_states(self._slice_sizes[phase], batch_size, self._rng)
            for _, question in self._create_questions(states, "uniform"):
                questions[phase][_get_question_key(question)] = question
            attempt_counts[phase] += batch_size
            if attempt_counts[phase] > 2000 + 10 * count + 20 * len(questions[phase]):
                active_phases.remove(phase)
        candidates = [_Candidate(question, None) for stratum in questions.values() for question in stratum.values()]
        self._select_stratified(candidates, count)

    def _select_stratified(self, candidates: Iterable[_Candidate], count: int) -> None:
        """Select round-robin from the phases, and within each from its depth or stake bands."""
        strata: dict[str | None, dict[str | None, list[_Candidate]]] = defaultdict(partial(defaultdict, list))
        for candidate in candidates:
            question = candidate.question
            strata[question.phase][question.depth_band or question.stake_band].append(candidate)
        used_games: set[int | None] = set()

        def iterate_unused(stratum: list[_Candidate]) -> Iterator[Question]:
            for question, game_index in stratum:
                is_game_unused = game_index is None or game_index not in used_games
                if is_game_unused and _get_question_key(question) not in self.selected:
                    used_games.add(game_index)
                    yield question

        phase_iterators = (_interleave(map(iterate_unused, bands.values())) for bands in strata.values())
        for question in islice(_interleave(phase_iterators), count):
            self.selected[_get_question_key(question)] = question

    def _play_from_start(self, game_count: int) -> list[list[bytes]]:
        return self._play_games([self._game.get_start_state()] * game_count)

    def _play_from_endings(self, game_count: int) -> list[list[bytes]]:
        games_per_phase = -(-game_count // len(self._slice_sizes))
        starts_by_phase = [
            self._tablebase.sample_states(sizes, games_per_phase, self._rng) for sizes in self._slice_sizes.values()
        ]
        return [
            history[_BURN_IN_PLIES:]
            for start_states in starts_by_phase
            for history in self._play_games(start_states, _MAX_ENDING_PLIES)
        ]

    def _play_games(self, start_states: Sequence[bytes], max_plies: int | None = None) -> list[list[bytes]]:
        return play_sample_games(self._game, start_states, max_plies, int(self._rng.integers(1 << 62)))

    def _get_slice_keys(self, states: Sequence[bytes]) -> np.typing.NDArray[np.int64]:
        return self._tablebase.get_slice_keys(self._tablebase.pack_records(states))

    def _reaches_tables(self, history: Sequence[bytes]) -> bool:
        return bool(self._tablebase.are_built(self._get_slice_keys(history)).any())

    def _measure_coverage(self) -> Coverage:
        states = [state for history in self._coverage_games for state in history]
        return Coverage(len(self._coverage_games), len(states), len(states) - self._tablebase.count_unknown(states))

    def _find_candidates(self, histories: Sequence[Sequence[bytes]], first_game_index: int) -> list[_Candidate]:
        """Probe a few random positions from each phase of each game."""
        states = [state for history in histories for state in history]
        game_indices = [index for index, history in enumerate(histories, first_game_index) for _ in history]
        slice_keys = self._get_slice_keys(states)
        order = self._rng.permutation(np.flatnonzero(self._tablebase.are_built(slice_keys)))
        probe_counts: dict[tuple[int, Phase], int] = defaultdict(int)
        probed_indices = []
        for state_index, slice_key in zip(order.tolist(), slice_keys[order].tolist(), strict=True):
            stratum = (game_indices[state_index], self._get_phase(slice_key))
            probe_counts[stratum] += 1
            if probe_counts[stratum] <= _PROBES_PER_PHASE:
                probed_indices.append(state_index)
        questions = self._create_questions([states[index] for index in probed_indices], "play")
        return [_Candidate(question, game_indices[probed_indices[index]]) for index, question in questions]

    def _create_questions(self, states: Sequence[bytes], source: str) -> Iterator[tuple[int, Question]]:
        """Yield the index and the question of each state in which a mistake is possible."""
        tablebase = self._tablebase
        slice_keys = self._get_slice_keys(states).tolist()
        if isinstance(tablebase, RaceTablebase):
            turns = _rank_race_turns(tablebase, states, self._rng)
        else:
            assert isinstance(tablebase, Tablebase)
            turns = _rank_board_turns(tablebase, states)
        for index, position, roll, ranking in turns:
            question = Question.from_ranking(position, roll, ranking, self._get_phase(slice_keys[index]).name, source)
            if len(question.accepted) < len(ranking):
                yield index, question


def _rank_board_turns(tablebase: Tablebase, states: Sequence[bytes]) -> Iterator[_RankedTurn]:
    """Rank the states that have a mistake and no unknown move. The filter runs on codes, before any decoding."""
    codes = tablebase.probe_built_codes(tablebase.pack_records(states))
    outcomes = -get_move_outcomes(codes)  # for the side to move
    state_indices = np.flatnonzero((codes == DRAW) | (outcomes > 0))  # a lost position has no mistake
    child_codes, move_counts = tablebase.probe_child_codes([states[index] for index in state_indices.tolist()])
    parents = np.repeat(np.arange(len(state_indices)), move_counts)
    is_mistake = get_move_outcomes(child_codes) != outcomes[state_indices][parents]
    mistake_counts = np.bincount(parents[is_mistake], minlength=len(state_indices))
    unknown_counts = np.bincount(parents[child_codes == NO_CODE], minlength=len(state_indices))
    ends = np.cumsum(move_counts)
    for parent in np.flatnonzero((mistake_counts > 0) & (unknown_counts == 0)).tolist():
        state_index = int(state_indices[parent])
        position = tablebase.game.create_position(states[state_index])
        child_verdicts = map(decode_verdict, child_codes[ends[parent] - move_counts[parent] : ends[parent]].tolist())
        yield _RankedTurn(state_index, position, None, rank_by_child_verdicts(position, child_verdicts))


def _rank_race_turns(
    tablebase: RaceTablebase, states: Sequence[bytes], rng: np.random.Generator
) -> Iterator[_RankedTurn]:
    """Draw a roll for each state, and rank the turns that have several moves and no unknown one."""
    game = tablebase.game
    roll_indices = rng.choice(len(game.rolls), len(states), p=[float(roll.chance) for roll in game.rolls]).tolist()
    turns = [
        (game.create_position(state), game.rolls[roll_index].name)
        for state, roll_index in zip(states, roll_indices, strict=True)
    ]
    for index, ((position, roll), ranking) in enumerate(zip(turns, tablebase.rank_turns(turns), strict=True)):
        if len(ranking) > 1 and is_complete(ranking):
            yield _RankedTurn(index, position, roll, ranking)


def _get_question_key(question: Question) -> _QuestionKey:
    return question.position.state, question.roll


def _interleave[Item](iterators: Iterable[Iterator[Item]]) -> Iterator[Item]:
    """Yield one item from each iterator, round-robin, until all are exhausted."""
    queue = deque(iterators)
    while queue:
        iterator = queue.popleft()
        for item in islice(iterator, 1):
            yield item
            queue.append(iterator)
