"""Times random games of Nine Men's Morris beside OpenSpiel's, on one thread. It needs the openspiel extra.

python benchmarks/playouts.py

OpenSpiel makes a removal an action of its own, so its random player closes fewer mills. Its games are longer, and
have fewer moves to list at each ply. Hence each rate is given by the ply as well, and the last comparison has both
sides play the very same games.
"""

import random
import time
from collections.abc import Callable

import pyspiel
from timing import report, report_machine

from tavern_solve import load_game, playouts

MAX_PLIES = 200  # OpenSpiel's, in plies
GAME_COUNT = 500
ROUND_COUNT = 7
POINTS = "a7 d7 g7 b6 d6 f6 c5 d5 e5 a4 b4 c4 e4 f4 g4 c3 d3 e3 b2 d2 f2 a1 d1 g1".split()  # noqa: SIM905

OUR_GAME = load_game("nine-mens-morris")
OPENSPIEL_GAME = pyspiel.load_game("nine_mens_morris")


def play_openspiel_games() -> list[pyspiel.State]:
    ends = []
    for _ in range(GAME_COUNT):
        state = OPENSPIEL_GAME.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        ends.append(state)
    return ends


def play_our_games() -> int:
    plies = 0
    for _ in range(GAME_COUNT):
        position = OUR_GAME.start()
        for ply in range(MAX_PLIES + 1):
            if position.outcome() or ply == MAX_PLIES:
                break
            position = position.play(random.choice(position.legal_moves()))
        plies += ply
    return plies


def convert_moves(end: pyspiel.State) -> list[str]:
    """Convert one of OpenSpiel's games to our notation."""
    moves: list[str] = []
    mover = None
    for step in end.full_history():
        origin, target = divmod(step.action, len(POINTS))
        if step.player == mover:
            moves[-1] += f"x{POINTS[target]}"
        else:
            moves.append(f"{POINTS[origin - 1]}-{POINTS[target]}" if origin else POINTS[target])
        mover = step.player
    return moves


def convert_to_indices(ends: list[pyspiel.State]) -> tuple[list[list[int]], list[list[int]]]:
    """Convert each game to indices into OpenSpiel's lists of actions, and in our lists of moves."""
    theirs = []
    ours = []
    for end in ends:
        state = OPENSPIEL_GAME.new_initial_state()
        position = OUR_GAME.start()
        theirs.append([])
        for action in end.history():
            theirs[-1].append(state.legal_actions().index(action))
            state.apply_action(action)
        ours.append([])
        for move in convert_moves(end):
            ours[-1].append(position.legal_moves().index(move))
            position = position.play(move)
    return theirs, ours


def replay_in_openspiel(games: list[list[int]]) -> None:
    for choices in games:
        state = OPENSPIEL_GAME.new_initial_state()
        for choice in choices:
            if not state.is_terminal():
                state.apply_action(state.legal_actions()[choice])


def replay_our_games(games: list[list[int]]) -> None:
    for choices in games:
        position = OUR_GAME.start()
        for choice in choices:
            if not position.outcome():
                position = position.play(position.legal_moves()[choice])


def measure_minimum_seconds(*jobs: Callable[[], object]) -> list[float]:
    """Return each job's minimum time. The jobs alternate, and every round uses the same seed."""
    times = [[] for _ in jobs]
    for _ in range(ROUND_COUNT):
        for job, job_times in zip(jobs, times, strict=True):
            random.seed(1)
            started = time.perf_counter()
            job()
            job_times.append(time.perf_counter() - started)
    return list(map(min, times))


def report_ratio(job: str, rate: float, their_rate: float) -> None:
    measured = f"{rate:,.0f} against {their_rate:,.0f}: {rate / their_rate:.2f} times"
    report(job, measured)


def main() -> None:
    report_machine()
    random.seed(1)
    their_choices, our_choices = convert_to_indices(play_openspiel_games())
    their_plies = sum(map(len, our_choices))
    random.seed(1)
    our_plies = play_our_games()

    def play_batch() -> int:
        return int(playouts(OUR_GAME.start(), 100 * GAME_COUNT, max_plies=MAX_PLIES, seed=1, threads=1).plies.sum())

    theirs, batched, ours, their_same, our_same = measure_minimum_seconds(
        play_openspiel_games,
        play_batch,
        play_our_games,
        lambda: replay_in_openspiel(their_choices),
        lambda: replay_our_games(our_choices),
    )
    report("plies in a random game", f"{our_plies / GAME_COUNT:.0f} against {their_plies / GAME_COUNT:.0f}")
    report_ratio("batch, games a second", 100 * GAME_COUNT / batched, GAME_COUNT / theirs)
    report_ratio("batch, plies a second", play_batch() / batched, their_plies / theirs)
    report_ratio("move by move, games a second", GAME_COUNT / ours, GAME_COUNT / theirs)
    report_ratio("move by move, plies a second", our_plies / ours, their_plies / theirs)
    report_ratio("move by move, the same games, plies a second", their_plies / our_same, their_plies / their_same)
    for name in ("merrils", "halatafl", "malnirala", "ad-elta-stelpur", "ahnu-and-dhivu"):
        start = load_game(name).start()
        plies = playouts(start, 2000, seed=1).plies.mean()
        (seconds,) = measure_minimum_seconds(lambda start=start: playouts(start, 2000, seed=1, threads=1))
        report(f"batch, {name}", f"{2000 / seconds:,.0f} games a second, of {plies:.0f} plies")


if __name__ == "__main__":
    main()
