"""Random and mutated input gives a result or a TavernError, and never crashes a kernel. `--scale N` runs more."""

import io
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

import tavern_solve as ts
from tavern_solve import InputError, Limits, TavernError, load_game
from tavern_solve.core.options import parse_assignment
from tests.helpers.fuzzing import make_extreme_position, make_random_variant, mutate_text, run_examples
from tests.helpers.games import BOARD_GAMES, RACES, open_tables

SLICE_NAMES = ["3v2", "2+1v0+3", "2vF", "+Fv1", "KRvK", "KPvK:b", "12-to-go"]
INVALID_VALUES = [
    *(None, -1, 0, 2**70, 10**5000, 1.5, float("nan"), True, "", b"x"),
    *([], [[]], [None], [10**5000], {}, {1: 2}),
]
PLY_LIMITS = st.sampled_from([200, 0, 1])


def assert_consistent(position):
    assert position.game.position(str(position)) == position
    assert bool(position.legal_moves()) == (position.outcome() is None)
    assert position.ascii()


def assert_playouts_start_at(position, max_plies):
    games = ts.playouts(position, 2, max_plies=max_plies, seed=1, keep_positions=True)
    assert position.game.from_array(games.visited)[0] == position


@pytest.mark.parametrize("name", BOARD_GAMES + RACES)
def test_mutated_positions_moves_and_slices(name, scale, tmp_path):
    results = set()

    @run_examples(12 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        tables = open_tables(game, tmp_path)
        for _ in range(10):
            position = draw(make_extreme_position(game))
            try:
                assert_consistent(game.position(draw(mutate_text(str(position)))))
                results.add("accepted")
            except InputError:
                results.add("rejected")
            with suppress(InputError):
                move = draw(st.sampled_from(position.legal_moves() or ["pass"]).flatmap(mutate_text))
                expected = [position, *dict(position.successors()).values()]
                assert game.position(str(position), move) in expected or " " in move
            with suppress(InputError):
                file = io.StringIO(draw(mutate_text(f'n,position\n1,"{position}"\n\n2,"{position}"\n')))
                assert all(isinstance(row, InputError) or row.game == game for _, row in ts.read_positions(game, file))
            with suppress(TavernError):
                assert tables.remove(draw(st.sampled_from(SLICE_NAMES).flatmap(mutate_text))) == {}

    assert results == {"accepted", "rejected"}


@pytest.mark.parametrize("name", ts.game_names())
def test_mutated_rule_options_and_files(name, scale, tmp_path):
    accepted_games = []
    path = tmp_path / "house.toml"

    @run_examples(15 * scale)
    def check(draw):
        lines = [f"{option} = {json.dumps(value)}" for option, value in draw(make_random_variant(name)).rules.items()]
        path.write_bytes(draw(mutate_text("\n".join([f'game = "{name}"', *lines]))).encode(errors="surrogateescape"))
        with suppress(InputError):
            accepted_games.append(load_game(path))
        with suppress(InputError):
            option, value = parse_assignment(draw(st.sampled_from(lines).flatmap(mutate_text)))
            accepted_games.append(load_game(name, **{option: value}))

    for option in load_game(name).options:
        for value in INVALID_VALUES:
            with suppress(InputError):
                accepted_games.append(load_game(name, **{option.name: value}))
    assert accepted_games
    assert all(load_game(game.name, **game.rules) == game for game in accepted_games)


def check_record(tables, prover, state, offset):
    """Assert that every kernel accepts `state` or rejects it cleanly, and return whether it is valid.

    A nonzero `offset` makes the record unaligned.
    """
    game = tables.game
    records = np.frombuffer(bytes(offset) + state, game.dtype, offset=offset)
    try:
        (position,) = game.from_array(records)
    except ts.InvalidPositionError:
        with pytest.raises(ts.InvalidPositionError):
            tables.probe_batch(records)
        if prover:
            with pytest.raises(ts.InvalidPositionError):
                prover.depths(records, 2)
        with pytest.raises(ValueError):
            ts.playouts(type(game.start())(game, bytes(state)), threads=1)
        return False
    assert_consistent(position)
    if prover:
        assert prover.depths(records, 2, nodes=200).shape == (1,)
    if position.outcome():
        assert len(tables.probe_batch(records)[0]) == 1
    return True


@pytest.mark.parametrize("name", BOARD_GAMES + RACES)
def test_records_of_arbitrary_bytes(name, scale, tmp_path):
    @run_examples(6 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        tables = open_tables(game, tmp_path, build_seconds=0)
        prover = ts.Prover(game, hash_mb=1) if name in BOARD_GAMES else None
        for offset in range(8):
            state = bytearray(draw(make_extreme_position(game)).state)
            indices = st.lists(st.integers(0, len(state) - 1), min_size=1, max_size=2) | st.just(range(len(state)))
            for index in draw(indices):
                bit_flips = [state[index] ^ 1 << bit for bit in range(8)]
                state[index] = draw(st.sampled_from([0, 255, *bit_flips]) | st.integers(0, 255))
            check_record(tables, prover, state, offset)


@pytest.mark.parametrize("name", BOARD_GAMES + RACES)
def test_flipping_one_bit_gives_valid_and_invalid_records(name, tmp_path):
    game = load_game(name)
    tables = open_tables(game, tmp_path, build_seconds=0)
    prover = ts.Prover(game, hash_mb=1) if name in BOARD_GAMES else None
    results = set()
    for index in range(game.dtype.itemsize):
        state = bytearray(game.start().state)
        state[index] ^= 1
        results.add(check_record(tables, prover, state, index % 8))
    assert results == {False, True}


@pytest.mark.parametrize("name", BOARD_GAMES)
def test_search_proof_and_playouts_from_extreme_positions(name, scale):
    @run_examples(5 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        searcher = ts.Searcher(game, threads=draw(st.integers(1, 2)), hash_mb=1)
        prover = ts.Prover(game, hash_mb=1)
        mcts = ts.make_player("mcts:playouts=10", game)
        for _ in range(3):
            position = draw(make_extreme_position(game))
            moves = position.legal_moves()
            assert ts.perft(position, 1, threads=1) == len(moves)
            limits = Limits(nodes=draw(st.sampled_from([2000, 0, 1, 50])), depth=draw(st.sampled_from([100, 0, 1, 3])))
            analysis = searcher.analyse(position, limits, lines=draw(st.sampled_from([1, 3, 4096])))
            assert bool(analysis.lines) == bool(moves)
            for line in analysis.lines[:3]:
                game.position(str(position), line.line)
            with suppress(ts.OutOfNodesError):
                assert (prover.verdict(position, draw(st.sampled_from([3, 0, 100])), nodes=500).depth or 0) <= 100
            assert_playouts_start_at(position, draw(PLY_LIMITS))
            self_play = searcher.play_out(position, nodes=20, plies=8, seed=1, randomness=0.3)
            assert game.from_array(self_play)[0] == position
            if moves:
                assert mcts.choose(ts.Turn(position)) in moves
        script = f"position fen {position}\ngo nodes 50\nisready\nposition startpos\ngo nodes 50\nquery p1turn"
        # A mutated `go` might never end, so only the other commands are mutated.
        commands = [line if line.startswith("go") else draw(mutate_text(line)) for line in script.splitlines()]
        output = io.StringIO()
        ts.run_engine(game, io.StringIO("\n".join([*commands, "isready\n"])), output, hash_mb=1)
        assert "readyok" in output.getvalue()


@pytest.mark.parametrize(
    ("name", "rules", "text"),
    [
        ("halatafl", {"multi_jump": True}, ".g./ggg/.g./...ggg.../.fg.g.g../...ggg.../.g./ggg/... f"),
        ("merrils", {"flying": True, "mills_safe": False}, "ww./b.b/b.b/bb.bbw/.../.b./... w 0 0"),
        ("malnirala", {"cross": "a1-j10"}, "10/PPPPPPPPPP/10/10/KKKKKKKKKK/10/10/kkkkkkkkkk/pppppppppp/10 b - -"),
        ("malnirala", {"cross": []}, "KRRRRRRRRR/R8R/R8R/R8R/R8R/R8R/R8R/R8R/R8R/RRRRRRRRRk w - -"),
        ("malnirala", {}, "kk8/10/10/10/10/10/10/10/10/KK8 w - -"),
    ],
    ids=["jumps", "flights", "steps", "slides", "deep"],
)
def test_longest_move_lists(name, rules, text, scale):
    game = load_game(name, **rules)
    position = game.position(text)
    node_limit = 2000 * scale
    moves = set(position.legal_moves())
    assert ts.analyse(position, nodes=node_limit, lines=3, threads=2, hash_mb=1).lines[0].line[0] in moves
    with suppress(ts.OutOfNodesError):
        assert (ts.Prover(game, hash_mb=1).verdict(position, 100, nodes=node_limit).depth or 0) <= 100
    assert len(ts.playouts(position, 2, seed=1, threads=1).results) == 2
    assert ts.make_player("mcts:playouts=5", game).choose(ts.Turn(position)) in moves


def draw_small_slice(draw, tables):
    game = tables.game
    match game.name:
        case "malnirala":
            return draw(st.sampled_from(["KRvK", "KvK", "KvKB", "KPvK:b"]))
        case "halatafl":
            return draw(st.sampled_from(["{}vF", "Fv{}", "+Fv{}"])).format(draw(st.sampled_from([2, 0, 1, 3])))
        case "ad-elta-stelpur":
            return f"1v{min(game.rules['counters'], 2)}"
        case "ahnu-and-dhivu":
            return min(tables.slice_of(game.start()), "12-to-go", key=lambda name: int(name.partition("-")[0]))
    return "{}+{}v{}+{}".format(*(draw(st.sampled_from(counts)) for counts in [(2, 1, 0), (0, 1)] * 2))


@pytest.mark.parametrize("name", BOARD_GAMES + RACES)
def test_small_tables_under_random_rules(name, scale, tmp_path_factory):
    @run_examples(2 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        tables = open_tables(game, tmp_path_factory.mktemp("tables"))
        slice_name = draw_small_slice(draw, tables)
        tables.build(slice_name)
        assert tables.verify(sample=500, seed=1)
        assert tables.export(slice_name, io.BytesIO(), sample=50, seed=1)
        if name in BOARD_GAMES:
            searcher = ts.Searcher(game, tables, threads=1, hash_mb=1)
            for position in game.from_array(tables.positions(slice_name, sample=3, seed=1)):
                assert searcher.analyse(position, Limits(nodes=200)).proven[:2] == tables.probe(position)[:2]


@pytest.mark.parametrize("name", RACES)
def test_race_players_from_extreme_positions(name, scale):
    @run_examples(4 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        assume(name != "ahnu-and-dhivu" or game.engine.hand_count <= 100_000 or scale > 1)
        players = [ts.make_player(spec, game) for spec in ("mcts:playouts=5", "search:depth=2")]
        for _ in range(4):
            position = draw(make_extreme_position(game))
            roll = draw(st.sampled_from(game.rolls))
            assert_playouts_start_at(position, draw(PLY_LIMITS))
            if moves := position.legal_moves(roll):
                assert all(player.choose(ts.Turn(position, roll.name)) in moves for player in players)


@pytest.mark.parametrize(("name", "face_count"), [("hazard", 6), ("feathers", 4)])
def test_chains_under_random_rules_and_dice(name, face_count, scale):
    solved_games = []

    @run_examples(15 * scale)
    def check(draw):
        game = draw(make_random_variant(name))
        weights = draw(st.lists(st.sampled_from([1, 0, 2, 10**6]), min_size=face_count, max_size=face_count))
        bankrolls = draw(st.lists(st.integers(1, 2), min_size=2, max_size=3) | st.sampled_from([[1], [0, 1], [2, 2]]))
        rounds = draw(st.sampled_from([None, 0, 1, 5]))
        with suppress(TavernError):
            result = ts.ruin(game, bankrolls, dice=weights, rounds=rounds, exact=draw(st.booleans()))
            assert sum(result.ends_with_everything) <= 1 + 1e-6
            solved_games.append(game)
        with suppress(TavernError):
            small_weights = [min(weight, 3) for weight in weights]
            ts.simulate(game, 3, seed=1, threads=1, bankrolls=bankrolls, dice=small_weights, rounds=5)

    assert solved_games
