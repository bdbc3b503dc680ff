"""Fits the search's weights, and writes them into the package.

    python tools/fit_evaluation.py merrils --tables DIR     to the values of the whole game's tables
    python tools/fit_evaluation.py malnirala --rounds 4     to its own games

A round plays games with the weights so far and fits new ones by logistic regression on the quiet positions.
"""

import json
from functools import cache
from typing import NamedTuple

import click
import numpy as np
from scipy.special import expit

from tavern_solve import Searcher, Tablebase, load_game
from tavern_solve._util.threads import ThreadPool
from tavern_solve.search.analysis import MIN_MATE_SCORE
from tavern_solve.search.evaluation import create_evaluation

GAMES = {
    "merrils": load_game("merrils"),
    "nine-mens-morris": load_game("nine-mens-morris"),
    "halatafl": load_game("halatafl"),
    "malnirala": load_game("malnirala"),
    "crossless": load_game("malnirala", cross=[]),
}
# Initial piece values. The first features of each game count its material, and the last of those has the value 100.
INITIAL_PIECE_VALUES = {"merrils": [100], "halatafl": [100], "malnirala": [500, 500, 300, 100]}
PIECE_NAMES = ("king", "rook", "bishop", "pawn")
WEIGHT_UNITS = 8
MAX_PLIES = 300
TD_LAMBDA = 0.93  # the share of a position's target that comes from the next position's target
LOST_GOOSE_PENALTY = 0.025  # as a fraction of a win
BARE_KING_WIN_SCORE = 2000
SCORE_PER_PLY = 10
# Sample sizes of the endings against a bare king. The slices that are hardest to win get the largest.
BARE_KING_SAMPLE_SIZES = {
    slice_name: 100_000 if len(pieces) == 1 else 5000
    for pieces in ("K", "R", "B", "RR", "RB", "BB", "KR", "KB", "RP", "BP", "KP")
    for slice_name in (f"K{pieces}vK", f"KvK{pieces}")
}
RIDGE = {"merrils": 20.0, "halatafl": 100.0, "malnirala": 20.0}  # the positions of one game are correlated


class Sample(NamedTuple):
    counts: np.ndarray
    phases: np.ndarray
    is_quiet: np.ndarray


def get_family(game):
    return "merrils" if game.name == "nine-mens-morris" else game.name


def extract_features(game, model, records):
    count = len(records)
    sample = Sample(
        np.zeros((count, model.weight_shape[1]), np.int16), np.zeros(count, np.int16), np.zeros(count, bool)
    )
    model.extract_features(records, *sample)
    return sample


def fit_logistic(columns, targets, ridge, offsets=0.0):
    """Fit a logistic regression by Newton's method, with a ridge penalty toward `offsets`."""
    weights = np.zeros(columns.shape[1])
    for _ in range(7):
        probabilities = expit(columns @ weights.astype(np.float32) + offsets)
        scaled = columns * np.sqrt(np.maximum(probabilities * (1 - probabilities), 0.02), dtype=np.float32)[:, None]
        slope = (targets - probabilities).astype(np.float32) @ columns - ridge * weights
        weights += np.linalg.solve(scaled.T @ scaled + ridge * np.eye(len(weights)), slope)
    return weights


def compute_phase_mixture(family, phase_count):
    """Return each phase's mixture of a few weight sets, which regularises the rare phases."""
    phases = np.arange(phase_count)
    if family == "merrils":
        return np.stack([phases >= 0, phases >= 100], axis=1).astype(np.float32)
    knots = {"halatafl": [0, 12, 18], "malnirala": [0, 20]}[family]
    hats = [np.interp(phases, knots, row) for row in np.eye(len(knots))]
    return np.stack([np.ones(phase_count), *hats], axis=1).astype(np.float32)


def fit_weights(family, sample, targets, phase_count, seed):
    counts, phases, targets = (array[sample.is_quiet] for array in (sample.counts, sample.phases, targets))
    shares = compute_phase_mixture(family, phase_count)
    rows = np.random.default_rng(seed).permutation(len(phases))[:400_000]
    columns = (shares[phases[rows], :, None] * counts[rows, None, :]).reshape(len(rows), -1)
    logits = shares @ fit_logistic(columns, targets[rows], RIDGE[family]).reshape(shares.shape[1], -1)
    if family == "merrils":  # tables give enough labels to fit each phase separately
        for phase in np.unique(phases):
            phase_counts = counts[phases == phase].astype(np.float32)
            logits[phase] += fit_logistic(
                phase_counts, targets[phases == phase], RIDGE[family] / 4, phase_counts @ logits[phase]
            )
    return logits


def fit_bare_king_phase(game, model, tables, seed):
    """Fit Malnirala's bare-king phase to table depths, since self-play does not distinguish slow wins from fast."""
    tables.build(BARE_KING_SAMPLE_SIZES)
    records = np.concatenate(
        [tables.positions(name, sample=count, seed=seed) for name, count in BARE_KING_SAMPLE_SIZES.items()]
    )
    sample = extract_features(game, model, records)
    (values, depths) = tables.probe_batch(records)
    selected = sample.is_quiet & (sample.phases == model.weight_shape[0] - 1) & ((depths > 2) | (values == 0))
    columns = sample.counts[selected].astype(float)
    points = (values * (BARE_KING_WIN_SCORE - SCORE_PER_PLY * depths))[selected]
    weights = np.linalg.solve(columns.T @ columns + 10 * np.eye(columns.shape[1]), points @ columns)
    return np.round(weights * WEIGHT_UNITS).astype(int).tolist()


def compute_material_balance(family, sample):
    """Return the mover's lead in each kind of piece."""
    if family == "merrils":
        return (sample.counts[:, :1] - sample.counts[:, [(sample.counts.shape[1] - 7) // 2]]).astype(np.float32)
    if family == "halatafl":  # the sides are asymmetric, so playing the geese has a value of its own
        return np.hstack([np.sign(sample.counts[:, :1]), sample.counts[:, :1]]).astype(np.float32)
    return sample.counts[:, : len(INITIAL_PIECE_VALUES[family])].astype(np.float32)


def scale_weights(family, logits, sample):
    """Scale the weights so that the least valuable piece changes the score by 100 on average."""
    scores = np.einsum("ij,ij->i", sample.counts[::7], logits[sample.phases[::7]])
    slopes = np.linalg.lstsq(compute_material_balance(family, sample)[::7], scores, rcond=None)[0]
    weights = np.clip(np.round(logits * 100 * WEIGHT_UNITS / slopes[-1]), -32000, 32000).astype(int)
    piece_values = np.round(100 * slopes / slopes[-1]).astype(int)[-len(INITIAL_PIECE_VALUES[family]) :]
    return {"piece_values": piece_values.tolist(), "weights": weights.tolist()}


def sample_opening(game, tables, rng):
    """Sample a start position, often with unequal material, since only those show the piece values."""
    if get_family(game) == "merrils" and rng.random() < 0.6:
        mover, other = rng.integers(max(game.rules["min_pieces"], 2), 10, 2)
        other = np.clip(other, mover - 3, mover + 3)
        return game.from_array(tables.positions(f"{mover}v{other}", sample=1, seed=rng.integers(1 << 32)))[0]
    position = game.start()
    plies = rng.integers(2, 10)
    if get_family(game) == "malnirala":
        position = remove_random_pieces(position, rng)
    elif get_family(game) == "halatafl":
        position = rng.choice(list_proof_positions(tables))
        plies = rng.choice([0, 0, 2, 6])
    for _ in range(plies):
        if moves := position.legal_moves():
            position = position.play(moves[rng.integers(len(moves))])
    return position


@cache
def list_proof_positions(tables):
    """Play Halatafl's proof against a random fox. Self-play from the start has too few wins for the geese."""
    rng = np.random.default_rng(0)
    positions = []
    for _ in range(60):
        position = tables.game.start()
        while moves := position.legal_moves():
            positions.append(position)
            is_fox = position.turn == "fox"
            position = position.play(str(rng.choice(moves)) if is_fox else tables.rank_moves(position)[0].move)
    return np.array(positions, object)


def remove_random_pieces(start, rng):
    """Remove some pairs of opposite pieces from `start`, and up to three single pieces."""
    ranks = [list(rank.replace("10", "1" * 10)) for rank in str(start).split()[0].split("/")]
    pairs = rng.choice([0, 0, 4, 12, 24])
    for index in range(pairs + rng.integers(4)):
        rank = rng.choice([0, 1, 8, 9])
        file = rng.integers(10)
        for rank_index in {rank, 9 - rank} if index < pairs else {rank}:
            if file != 4 or ranks[rank_index][file] not in "kK":
                ranks[rank_index][file] = "1"
    board = "/".join("".join(rank) for rank in ranks)
    for run in range(10, 1, -1):
        board = board.replace("1" * run, "#" if run == 10 else str(run))
    return start.game.position(board.replace("#", "10") + " w - -")


def play_games(game, model, tables, count, nodes, threads, seed):
    is_mill_game = get_family(game) == "merrils"
    with ThreadPool(threads) as pool:
        searchers = [Searcher(game, threads=1, hash_mb=1, model=model) for _ in range(pool.thread_count)]

        def play(thread, index):
            rng = np.random.default_rng([*seed, index])
            start = sample_opening(game, tables, rng)
            searchers[thread].clear()
            plies, randomness = (50, 0.25) if is_mill_game else (MAX_PLIES, 0.0)
            return searchers[thread].self_play(start, nodes=nodes, plies=plies, seed=index, randomness=randomness)

        return pool.map_indices(play, count)


def compute_table_targets(tables, records):
    """Return targets that favour faster wins, so that the search makes progress where every move wins."""
    values, depths = tables.probe_batch(records)
    return expit(values * (2 + 120 / (np.maximum(depths, 0) + 30)))


def compute_results(game_record):
    """Return the result for each position's mover: 1, 0.5 or 0. A Halatafl draw is adjusted by the lost geese."""
    last = game_record.scores[-1]
    end = game_record.records[-1]
    result = 0.5 + 0.5 * np.sign(last) * (abs(last) >= MIN_MATE_SCORE)
    if result == 0.5 and "geese" in end.dtype.names:
        result += LOST_GOOSE_PENALTY * (18 - int(end["geese"]).bit_count()) * (-1 if end["turn"] else 1)
    return np.where(np.arange(len(game_record.scores))[::-1] % 2, 1 - result, result)


def compute_td_targets(games):
    """Return TD(lambda) targets from the later scores and the result. They are less noisy than the result alone."""
    scores = np.clip(np.concatenate([game_record.scores for game_record in games]), -2000, 2000)
    (steepness,) = fit_logistic(
        scores[:, None].astype(np.float32) / 100, np.concatenate(list(map(compute_results, games))), 1
    )
    targets = []
    for game_record in games:
        target = compute_results(game_record)[-1]
        probabilities = expit(steepness / 100 * game_record.scores)
        backward = [target]
        for probability in probabilities[-2::-1].tolist():
            backward.append(target := TD_LAMBDA * (1 - target) + (1 - TD_LAMBDA) * probability)
        targets += backward[::-1]
    return np.array(targets)


def report_piece_values(games, sample, seed):
    """Print piece values from results and material alone, with a bootstrap interval over the games."""
    results = np.concatenate(list(map(compute_results, games)))
    material = compute_material_balance("malnirala", sample)
    owners = np.repeat(np.arange(len(games)), [len(game_record.scores) for game_record in games])
    selected = np.flatnonzero(sample.is_quiet & (np.abs(material).sum(axis=1) <= 5))[::5]
    rng = np.random.default_rng(seed)
    draws = []
    for index in range(101):
        times = rng.multinomial(len(games), [1 / len(games)] * len(games)) if index else np.ones(len(games), int)
        rows = np.repeat(selected, times[owners[selected]])
        slopes = fit_logistic(material[rows], results[rows], 0.01)
        draws.append(slopes / slopes[-1])
    for piece_name, value, spread in zip(PIECE_NAMES[:-1], draws[0], np.std(draws[1:], axis=0), strict=False):
        print(f"  a {piece_name} is worth {value:.2f} ± {1.96 * spread:.2f} pawns")


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(GAMES)))
@click.option("--tables", "directory", help="The table directory. The mill games need their complete tables.")
@click.option("--rounds", default=1)
@click.option("--games", "game_count", default=2000, help="In each round.")
@click.option("--nodes", default=1500, help="For each move.")
@click.option("--from-scratch", is_flag=True, help="Start from material alone, and not from the package's weights.")
@click.option("--dry", is_flag=True, help="Write nothing.")
@click.option("--threads", type=int)
@click.option("--seed", default=0)
def main(name, directory, rounds, game_count, nodes, from_scratch, dry, threads, seed):
    game = GAMES[name]
    family = get_family(game)
    tables = Tablebase(game, directory, threads=threads)
    shape = create_evaluation(game).kernel_module.Model.weight_shape
    if from_scratch:
        weights = np.zeros(shape, int)
        weights[:, : len(INITIAL_PIECE_VALUES[family])] = WEIGHT_UNITS * np.array(INITIAL_PIECE_VALUES[family])
        if family == "merrils":
            weights[:, (shape[1] - 7) // 2] = -weights[:, 0]
        fitted = {"piece_values": INITIAL_PIECE_VALUES[family], "weights": weights.tolist()}
    else:
        fitted = json.loads(create_evaluation(game).get_weights_path().read_bytes())
    bare_king_weights = (
        [fit_bare_king_phase(game, create_evaluation(game).create_model(fitted), tables, seed)]
        if family == "malnirala"
        else []
    )
    phase_count = shape[0] - len(bare_king_weights)
    fitted["weights"][phase_count:] = bare_king_weights
    for index in range(rounds):
        model = create_evaluation(game).create_model(fitted)
        games = play_games(game, model, tables, game_count, nodes, threads, (seed, index))
        records = np.concatenate([game_record.records for game_record in games], dtype=game.dtype)
        sample = extract_features(game, model, records)
        targets = compute_table_targets(tables, records) if family == "merrils" else compute_td_targets(games)
        selected = sample.phases < phase_count
        part = Sample(*(array[selected] for array in sample))
        fitted = scale_weights(family, fit_weights(family, part, targets[selected], phase_count, seed), part)
        fitted["weights"] += bare_king_weights
        decided = np.mean([abs(game_record.scores[-1]) >= MIN_MATE_SCORE for game_record in games])
        print(
            f"round {index + 1}: {len(records):,} positions, {decided:.0%} of games decided, "
            f"piece values {fitted['piece_values']}"
        )
    if not dry:
        rows = ",\n".join(json.dumps(row, separators=(",", ":")) for row in fitted["weights"])
        create_evaluation(game).get_weights_path().write_text(
            f'{{"piece_values": {fitted["piece_values"]}, "weights": [\n{rows}\n]}}\n'
        )
    if family == "malnirala" and rounds:
        report_piece_values(games, sample, seed)


if __name__ == "__main__":
    main()
