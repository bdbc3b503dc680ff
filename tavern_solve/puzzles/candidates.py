"""One generation job for a board game: it plays a few games, and yields at most one puzzle from each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.registry import get_component
from tavern_solve.core.symmetry import compute_canonical_key, get_symmetry
from tavern_solve.puzzles.board_component import BoardPuzzles
from tavern_solve.puzzles.criteria import PuzzleCriteria
from tavern_solve.puzzles.depths import UNLIMITED_PLIES
from tavern_solve.puzzles.extension import WinExtender
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.mutations import list_predecessors
from tavern_solve.puzzles.oracle import DepthOracle, SearchOracle, TableOracle
from tavern_solve.puzzles.pool import PuzzleCandidate
from tavern_solve.puzzles.puzzle import Puzzle, compute_puzzle_id
from tavern_solve.puzzles.rating import compute_line_difficulty, score_attack_interest, score_defence_interest
from tavern_solve.puzzles.self_play import PositionGenerator, is_decisive
from tavern_solve.puzzles.solutions import Solution, find_attack_trap, find_defence_trap, solve_attack, solve_defence
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.search.prover import OutOfNodesError
from tavern_solve.tablebase.depth.tablebase import Tablebase

_MIN_INTEREST = 3
_GAMES_PER_JOB = 6
_PROOF_NODE_LIMIT = 1_000_000
_HASH_MB = 4
_TABLE_SAMPLE_SIZE = 1000
_MAX_SAMPLED_WINS = 40


def generate_by_search(
    game: BoardGame, criteria: PuzzleCriteria, rng: np.random.Generator
) -> Iterator[PuzzleCandidate]:
    """Yield puzzles that proof search proves.

    Each job has its own hash tables, so that the order of the jobs cannot change what fits the node limits.
    """
    component = get_component(game, BoardPuzzles)()
    generator = PositionGenerator(game, rng)
    oracle = SearchOracle(game, _PROOF_NODE_LIMIT, _HASH_MB)
    for game_index in range(_GAMES_PER_JOB):
        with suppress(OutOfNodesError):  # a game whose proofs exceed the node limit is dropped
            solutions = _find_solutions(component, generator, oracle, criteria, prefers_setup=game_index % 2 == 1)
            if candidate := _select_first_candidate(component, oracle, solutions, criteria):
                yield candidate


def _find_solutions(
    component: BoardPuzzles,
    generator: PositionGenerator,
    oracle: SearchOracle,
    criteria: PuzzleCriteria,
    *,
    prefers_setup: bool,
) -> Iterator[Solution]:
    """Yield the solutions from one self-play game or one random set-up. `prefers_setup` decides if both would do."""
    is_attack = criteria.goal == "win"
    depths = criteria.depths
    if is_attack and criteria.themes:  # a long win costs far more, and shows a theme little more often
        depths = depths[: generator.rng.geometric(0.6)]
    self_play_depths = tuple(depth for depth in depths if depth <= component.max_self_play_depth)
    loser_turns = None
    if prefers_setup or not self_play_depths:
        loser_turns = component.create_lost_positions(generator, oracle, max(depths))
    if loser_turns is None:
        depths = self_play_depths
        if is_decisive(history := generator.play_game()):
            loser_turns = generator.list_loser_turns(oracle, history)
        else:
            loser_turns = component.derive_lost_positions(generator, oracle, history)
    extender = WinExtender(component, generator, oracle, depths, criteria.themes)
    return extender.find_wins(loser_turns) if is_attack else extender.find_defences(loser_turns)


def generate_from_tables(
    tablebase: Tablebase, slices: Sequence[str], criteria: PuzzleCriteria, rng: np.random.Generator
) -> Iterator[PuzzleCandidate]:
    """Yield puzzles from the positions of a few games that lie in `slices`, and from random positions of one ending."""
    component = get_component(tablebase.game, BoardPuzzles)()
    generator = PositionGenerator(tablebase.game, rng)
    oracle = TableOracle(tablebase)
    allowed_slices = set(slices)
    sources = component.select_table_sources(slices, criteria.themes)
    # The games are played even if they are not used, because the puzzles of a seed depend on these draws from `rng`.
    histories = [generator.play_game() for _ in range(_GAMES_PER_JOB)]
    position_groups = histories if sources.uses_self_play else []
    if sources.endings:
        position_groups += _sample_ending(tablebase, str(rng.choice(sources.endings)), criteria, generator)
    for group in position_groups:
        positions = [position for position in dict.fromkeys(group) if tablebase.slice_of(position) in allowed_slices]
        solutions = (_solve_position(oracle, position, criteria) for position in generator.shuffle_positions(positions))
        if candidate := _select_first_candidate(component, oracle, filter(None, solutions), criteria):
            yield candidate


def _solve_position(oracle: TableOracle, position: Position, criteria: PuzzleCriteria) -> Solution | None:
    depth = oracle.probe_depth(position, UNLIMITED_PLIES)
    if criteria.goal == "win":
        return solve_attack(oracle, position, depth) if depth and depth in criteria.depths else None
    return solve_defence(oracle, position, max(criteria.depths)) if depth is None else None


def _sample_ending(
    tablebase: Tablebase, slice_name: str, criteria: PuzzleCriteria, generator: PositionGenerator
) -> list[list[Position]]:
    """Sample wins of a requested depth that have a predecessor. For a defence, return the predecessors of each."""
    game = tablebase.game
    is_attack = criteria.goal == "win"
    records = tablebase.positions(slice_name, sample=_TABLE_SAMPLE_SIZE, seed=generator.draw_seed())
    if not is_attack:
        # The wins lie in the slice that has the same material with the other side to move.
        flipped = filter(None, map(get_tactics(game).make_null_move, game.from_array(records[:8])))
        opponent_slice = next(filter(None, map(tablebase.slice_of, flipped)), slice_name)
        records = tablebase.positions(opponent_slice, sample=_TABLE_SAMPLE_SIZE, seed=generator.draw_seed())
    has_requested_depth = np.isin(tablebase.probe_batch(records).depths + (not is_attack), criteria.depths)
    wins = game.from_array(generator.rng.permutation(records[has_requested_depth])[:_MAX_SAMPLED_WINS])
    return [[win] if is_attack else predecessors for win in wins if (predecessors := list_predecessors(win))]


def _select_first_candidate(
    component: BoardPuzzles, oracle: DepthOracle, solutions: Iterable[Solution], criteria: PuzzleCriteria
) -> PuzzleCandidate | None:
    for position, moves, depth in solutions:
        if depth not in criteria.depths or len(position.legal_moves()) < 2:
            continue
        if candidate := _create_candidate(component, Line(oracle, position, moves, depth), criteria):
            return candidate
    return None


def _create_candidate(component: BoardPuzzles, line: Line, criteria: PuzzleCriteria) -> PuzzleCandidate | None:
    """Rate a line, and return it as a candidate if it meets `criteria`."""
    is_attack = criteria.goal == "win"
    themes = component.detect_themes(line)
    interest = (score_attack_interest if is_attack else score_defence_interest)(line, themes)
    if not criteria.themes <= set(themes):
        return None
    if criteria.requires_interest and line.depth > 2 and interest < _MIN_INTEREST:
        return None
    key = line.key
    accepted = tuple(line.oracle.find_winning_moves(line.solver_plies[-1].before, 1)) if is_attack else (key.move,)
    if (difficulty := compute_line_difficulty(line, accepted)) not in criteria.difficulties:
        return None
    find_trap = find_attack_trap if is_attack else find_defence_trap
    trap = () if line.depth == 1 else find_trap(line.oracle, key.before, key.move, line.depth)
    puzzle = Puzzle(
        id=compute_puzzle_id(key.before, criteria.goal),
        position=key.before,
        goal=criteria.goal,
        depth=line.depth,
        solution=tuple(ply.move for ply in line.plies),
        accepted=accepted,
        themes=tuple(theme.name for theme in themes),
        difficulty=difficulty,
        trap=trap,
    )
    # Later positions of the line are keys too, so that no puzzle of a set is the end of another.
    position_keys = frozenset(compute_canonical_key(ply.before) for ply in line.solver_plies[:-1] or line.solver_plies)
    return PuzzleCandidate(puzzle, interest + bool(trap), position_keys, _compute_pattern_key(line))


def _compute_pattern_key(line: Line) -> bytes | None:
    """Return the points that a line of several moves visits, in a form that is canonical under symmetry."""
    bits = [line.tactics.point_bits[point] for ply in line.plies[:-1] for point in (ply.origin, ply.target) if point]
    return min(image.astype(np.uint8).tobytes() for image in get_symmetry(line.game).permutations[:, bits]) or None
