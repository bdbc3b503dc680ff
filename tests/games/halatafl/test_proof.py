"""Tests of the proof: the checker against the naive rules and altered certificates, and probes of the strategy."""

import ast
import hashlib
import json
import lzma
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

from tavern_solve import DamagedTableError, MissingTableError, ResourceError, Tablebase, load_game
from tavern_solve.games.halatafl.proof import build_proof, check_proof, survey_proofs
from tavern_solve.tablebase import halatafl_checker as checker
from tests.helpers.fuzzing import run_examples
from tests.helpers.support import ROOT
from tests.oracles.boards import halatafl as naive

GAME = load_game("halatafl")
CERTIFICATE_PATH = ROOT / "tables" / "halatafl-proof.xz"
SURVEY_PATH = ROOT / "tables" / "halatafl-proofs.json"
CERTIFICATE_TEXT = lzma.decompress(CERTIFICATE_PATH.read_bytes()).decode()
HEADER, *LINES = CERTIFICATE_TEXT.splitlines()
PLIES = json.loads(HEADER)["plies"]
UNPROVEN_RULE_ARGUMENTS = ["--rule", "diagonals=all", "--rule", "geese_diagonal=false"]


def create_tables_with_proof(directory, game=GAME, contents=None):
    tables = Tablebase(game, directory, build_seconds=0)
    tables.path.mkdir(parents=True)
    (tables.path / "proof.xz").write_bytes(contents or CERTIFICATE_PATH.read_bytes())
    return tables


def check_contents(directory, text):
    (directory / "altered").write_bytes(text if isinstance(text, bytes) else text.encode())
    return check_proof(directory / "altered")


def format_position(flock, fox):
    geese, _, _ = naive.parse_position(f"{flock} f")
    return naive.format_position(geese, next(point for point in naive.POINTS if naive.format_point(point) == fox), "g")


def test_the_prover_writes_the_published_certificate(cli, tmp_path):
    built = cli("proof", "build", "halatafl", "--out", tmp_path / "proof", "--threads", 3, "--json").json
    assert (built["winner"], built["valid"], built["depth"], built["depth_exact"]) == ("geese", True, PLIES, False)
    assert lzma.decompress((tmp_path / "proof").read_bytes()).decode() == CERTIFICATE_TEXT
    assert (tmp_path / "proof").stat().st_size < 2_000_000
    assert cli("proof", "check", CERTIFICATE_PATH, "--json").json == built | {"file": str(CERTIFICATE_PATH)}


def test_checker_runs_with_only_the_standard_library(tmp_path):
    source = Path(shutil.copy(checker.__file__, tmp_path))
    nodes = list(ast.walk(ast.parse(source.read_text())))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert imported | {node.module for node in nodes if isinstance(node, ast.ImportFrom)} <= sys.stdlib_module_names
    (tmp_path / "saved.txt").write_bytes(("\ufeff" + CERTIFICATE_TEXT.replace("\n", " \r\n\r\n")).encode())
    (tmp_path / "short.txt").write_text("\n".join([HEADER, *LINES[:5]]))
    for name, status, expected_prefix in [("saved.txt", 0, "Valid: the geese win"), ("short.txt", 1, "Not valid")]:
        run = subprocess.run([sys.executable, "-I", "-S", source, tmp_path / name], capture_output=True, text=True)
        assert (run.returncode, run.stdout[: len(expected_prefix)]) == (status, expected_prefix)


@pytest.mark.parametrize("rules", [rules for _, rules in naive.VARIANTS[:12:2]], ids=str)
def test_checker_board_matches_the_naive_rules(rules):
    oracle = naive.Rules("halatafl", **rules)
    fox_moves, goose_steps = checker.build_board(rules)
    actual = {f"{checker.POINT_NAMES[origin]}-{checker.POINT_NAMES[target]}" for origin, target in goose_steps}
    actual |= {
        f"{checker.POINT_NAMES[fox]}x{checker.POINT_NAMES[target]}"
        for fox in fox_moves
        for _, target in fox_moves[fox]
        if target is not None
    }
    expected = set()
    for point in naive.POINTS:
        assert {
            checker.POINT_NAMES[target] for target, _ in fox_moves[checker.POINTS_BY_NAME[naive.format_point(point)]]
        } == set(map(naive.format_point, oracle.lines[point]))
        for fox in naive.POINTS:
            if fox != point:
                expected |= oracle.list_successors(naive.format_position({point}, fox, "g")).keys()
                expected |= dict(oracle.generate_jumps({point}, fox, naive.format_point(fox))).keys()
    assert actual == expected - {"pass"}


def test_an_altered_move_is_rejected_for_the_right_reason(tmp_path):
    oracle = naive.Rules("halatafl")
    causes = set()

    @run_examples(200)
    def check(draw):
        flock, *entries = (line := draw(st.randoms(use_true_random=True)).choice(LINES)).split()
        fox, move, bound = (entry := draw(st.sampled_from(entries))).split(":")
        successors = oracle.list_successors(format_position(flock, fox))
        alternative = draw(st.sampled_from([*sorted(successors), "-".join(move.split("-")[::-1])]))
        if alternative not in successors:
            cause = "is not legal"
        elif any("x" in reply for reply in oracle.list_successors(successors[alternative])):
            cause = "lets the fox jump"
        else:
            cause = (
                "the strategy has no move"
                if successors[alternative][:-2].replace("f", ".") not in CERTIFICATE_TEXT
                else None
            )
        if cause and cause not in causes and alternative != move:
            result = check_contents(
                tmp_path, CERTIFICATE_TEXT.replace(line, line.replace(entry, f"{fox}:{alternative}:{bound}"))
            )
            assert (result.valid, result.winner) == (False, None)
            if cause in result.reason:
                causes.add(cause)

    assert len(causes) == 3


def test_a_move_back_to_an_earlier_position_is_rejected(tmp_path):
    """Such a move is legal and safe, and every reply has an entry. But the game might never end."""
    tables = create_tables_with_proof(tmp_path)
    line, entry, move = next(
        (line, entry, move)
        for line in LINES
        for entry in line.split()[1:]
        for move, verdict in tables.rank_moves(GAME.position(format_position(line.split()[0], entry[:2])))
        if (verdict.depth or 0) > int(entry[9:])
    )
    result = check_contents(
        tmp_path, CERTIFICATE_TEXT.replace(line, line.replace(entry, f"{entry[:3]}{move}{entry[8:]}"))
    )
    assert "are left" in result.reason


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (f'"plies": {PLIES}', f'"plies": {PLIES - 1}', "are left"),
        (f'"plies": {PLIES}', '"plies": "few"', "whole number"),
        (":101 ", ":1 ", "are left"),
        (":101 ", ":0 ", "malformed"),
        (LINES[-1], "", "has no move"),
        (LINES[-1], f"{LINES[-1]}\n{LINES[-1]}", "two lines"),
        (LINES[0], f"{LINES[0]} {LINES[0].split()[1]}", "repeated"),
        (LINES[0], f"{LINES[0]} e1:e4-e5:1", "never reaches"),
        ('"alternating"', '"all"', "in '"),
        ('"geese_diagonal": true', '"geese_diagonal": false', "not legal"),
        ('"min_geese": 1', '"min_geese": 19', "its rules"),
        ('"version": 1', '"version": 2', "version 1"),
        ('"winner": "geese"', '"winner": "fox"', "not a win for the geese"),
        (HEADER, "[1]", "JSON"),
    ],
    ids=lambda text: text[:24],
)
def test_other_changes_are_rejected(tmp_path, old, new, cause):
    assert cause in check_contents(tmp_path, CERTIFICATE_TEXT.replace(old, new, 1)).reason


def test_damaged_files_are_rejected(cli, tmp_path, monkeypatch):
    compressed = CERTIFICATE_PATH.read_bytes()
    for damaged in (
        b"",
        compressed[:-9],
        compressed[:9000] + b"?" + compressed[9001:],
        CERTIFICATE_TEXT.encode("utf-16"),
    ):
        assert not check_contents(tmp_path, damaged).valid
    run = cli("proof", "check", tmp_path / "altered", "--json")
    assert (run.status, run.objects[0]["valid"]) == (1, False)
    assert cli("proof", "check", tmp_path / "absent").status == 2
    monkeypatch.setattr(checker, "MAX_BYTES", len(compressed) + 1)
    assert "holds over" in check_proof(CERTIFICATE_PATH).reason


def test_the_first_ranked_move_hems_in_any_fox(tmp_path):
    tables = create_tables_with_proof(tmp_path)
    oracle = naive.Rules("halatafl")

    @run_examples(27)
    def check_game(draw):
        rng = draw(st.randoms(use_true_random=True))
        text = oracle.get_start_position()
        previous_depth = PLIES + 1
        while successors := oracle.list_successors(text):
            position = GAME.position(text)
            verdict = tables.probe(position)
            moves = tables.rank_moves(position)
            assert verdict[::2] == ("win" if position.turn == "geese" else "loss", "proof")
            assert moves[0].verdict[:2] == verdict[:2]
            assert verdict.depth < previous_depth
            known_moves = [move for move, result in moves if result.value != "unknown"]
            plays_best_move = position.turn == "geese" or rng.random() < 0.7
            text = successors[moves[0].move if plays_best_move else rng.choice(known_moves)]
            previous_depth = verdict.depth
        assert oracle.get_winner(text) == "geese"


def test_solve_and_probe_need_no_file_from_the_checkout(cli, tmp_path):
    probed = cli("probe", "halatafl", "--moves", "e6", "--tables", tmp_path, "--json").json
    assert (probed["value"], probed["source"], probed["depth_exact"]) == ("win", "proof", False)
    assert {move["value"] for move in probed["moves"]} == {"win", "unknown"}
    assert {"move": "e4-e5", "value": "unknown", "depth": None}.items() <= next(
        move for move in probed["moves"] if move["move"] == "e4-e5"
    ).items()
    solved = cli("solve", "halatafl", "--tables", tmp_path, "--json").json
    assert (solved["value"], solved["depth"], solved["depth_exact"], len(solved["moves"])) == ("loss", PLIES, False, 27)
    assert GAME.position(moves=solved["line"]).outcome().winner == "geese"
    assert f"in at most {PLIES} plies" in cli("probe", "halatafl", "--tables", tmp_path).out
    outside = cli("probe", "halatafl", "--moves", "e6 e4-e5", "--tables", tmp_path)
    assert (outside.status, outside.out) == (1, "")
    assert "unknown" in outside.err


def test_batches_give_bounds_only_when_asked(tmp_path):
    tables = create_tables_with_proof(tmp_path)
    Tablebase(GAME, tmp_path).build("1vF")
    ending = GAME.position("f../.../.../........./........./........./..g/.../... g")
    records = GAME.to_array([ending, GAME.start()])
    with pytest.raises(MissingTableError, match=r"Record 1 .* bounds=True"):
        tables.probe_batch(records)
    assert [array.tolist() for array in tables.probe_batch(records, bounds=True)] == [[-1, -1], [26, PLIES]]
    with pytest.raises(MissingTableError, match="unknown"):
        tables.probe_batch(GAME.to_array([GAME.position(moves="e6 e4-e5")]), bounds=True)


def test_mismatched_or_invalid_certificate_is_never_used(tmp_path):
    other_game = load_game("halatafl", diagonals="all")
    for method in Tablebase.probe, Tablebase.solve:
        with pytest.raises(DamagedTableError, match="other rules"):
            method(create_tables_with_proof(tmp_path / method.__name__, other_game), other_game.start())
    with pytest.raises(DamagedTableError, match="cut off"):
        create_tables_with_proof(tmp_path / "cut", contents=CERTIFICATE_PATH.read_bytes()[:-9]).probe(GAME.start())
    with pytest.raises(DamagedTableError, match="Delete it"):
        create_tables_with_proof(
            tmp_path / "false", other_game, CERTIFICATE_TEXT.replace('"alternating"', '"all"').encode()
        ).solve()
    with pytest.raises(MissingTableError, match="Run `tavern-solve solve halatafl --tables"):
        Tablebase(GAME, tmp_path, build_seconds=0).probe(GAME.start())


def test_failed_search_reports_not_proven_and_preserves_the_output_file(cli, tmp_path):
    (tmp_path / "existing").write_text("user data")
    for command in ["proof", "build", "--quick", "--out", tmp_path / "existing"], ["probe", "--tables", tmp_path]:
        run = cli(*command, "halatafl", *UNPROVEN_RULE_ARGUMENTS, "--json")
        assert (run.status, run.out) == (1, "")
        assert "Not proven" in run.err
    with pytest.raises(ResourceError, match="of memory"):
        build_proof(GAME, tmp_path / "existing", memory=1000)
    assert cli("proof", "build", "merrils", "--out", tmp_path / "existing").status == 2
    assert cli("proof", "survey", "halatafl", *UNPROVEN_RULE_ARGUMENTS, "--out", tmp_path / "existing").status == 2
    assert (tmp_path / "existing").read_text() == "user data"


def test_the_published_survey_is_current(tmp_path, request):
    settings = json.loads(SURVEY_PATH.read_text())["settings"]
    assert (len(settings), settings[0]["sha256"]) == (12, hashlib.sha256(CERTIFICATE_TEXT.encode()).hexdigest())
    if request.config.getoption("--large"):
        survey_proofs(GAME, tmp_path / SURVEY_PATH.name)
        assert (tmp_path / SURVEY_PATH.name).read_text() == SURVEY_PATH.read_text()
