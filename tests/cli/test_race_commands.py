"""The commands, applied to the race games."""

import json
import shlex

import numpy as np
import pytest

RING = ["ad-elta-stelpur", "--rule", "counters=2"]
DRAGONS = ["ahnu-and-dhivu", "--rule", "holes=10", "--rule", "pieces=2"]


def test_rules_show_and_moves(cli, tmp_path):
    assert "Our readings" in cli("rules", *RING).out
    shown = cli("show", *DRAGONS, "--moves", "5:enter 3:1-4", "--svg", tmp_path / "race.svg", "--json").json
    assert shown == {"position": "4/- r", "turn": "red", "pieces": {"white": [4], "red": []}, "outcome": None}
    assert "white on 4" in (tmp_path / "race.svg").read_text()
    assert cli("moves", *RING, "--roll", "3,6", "--json").json["moves"] == ["63:1-7", "63:2-8"]
    assert cli("moves", *DRAGONS).out == "0:pass 1:pass 3:pass 5:enter\n"
    assert "White won" in cli("moves", *DRAGONS, "--position", "9,10/- r").out


def test_solve_and_probe(cli):
    solved = cli("solve", *RING, "--json").json
    assert abs(solved["white_wins"] - 0.536619397436) <= solved["error"] <= 1e-6
    assert cli("probe", *RING, "--json").json == solved
    probed = cli("probe", *DRAGONS, "--position", "3,8/4,5 r", "--roll", "HHT", "--json").json
    best, second = probed["moves"]
    assert {best["move"], second["move"]} == {"3:4-7", "3:5-8"}
    assert 1 - best["white_wins"] == pytest.approx(best["wins"])
    assert best["wins"] > second["wins"]
    assert cli("probe", *DRAGONS, "--position", best["position"], "--json").json["white_wins"] == best["white_wins"]
    assert "gives away" in cli("probe", *DRAGONS, "--position", "3,8/4,5 r", "--roll", 3).out
    finished = cli("probe", *DRAGONS, "--position", "9,10/- w", "--roll", 1, "--json").json
    assert (finished["white_wins"], finished["error"], finished["moves"]) == (1, 0, [])


def test_probe_file_continues_after_invalid_line(cli):
    result = cli("probe", *DRAGONS, "--file", "-", "--roll", 1, stdin=b"8,9/5 w\n8,11/5 w\n6/6,9 w\n")
    assert (result.status, result.out.splitlines()[0]) == (2, "8,9/5 w  white wins 0.9447513  1:9-10")
    assert (len(result.out.splitlines()), result.err.count("line 2:")) == (2, 1)


@pytest.mark.parametrize(("game", "slice"), [(RING, "2v1"), (DRAGONS, "9-to-go")])
def test_tables_commands(cli, tmp_path, monkeypatch, game, slice):
    def run_tables(subcommand, *arguments):
        return cli("tables", subcommand, *game, *arguments, "--tables", tmp_path)

    monkeypatch.chdir(tmp_path)
    slice_count = len(run_tables("build", "--all", "--json").json["slices"])
    assert len(run_tables("list", "--json").objects) == len(run_tables("verify", "--json").objects) == slice_count
    assert game[0] in cli("tables", "list", "--tables", tmp_path).out
    stats = run_tables("stats", slice, "--json").json
    assert sum(stats["histogram"]) == stats["positions"]
    assert stats["sha256"] in run_tables("stats", slice, "--digest").out

    assert run_tables("export", slice, "--out", "all.csv", "--json").json["positions"] == stats["cells"]
    assert run_tables("export", slice, "--out", "all.npy").status == 0
    probed = [result["white_wins"] for result in cli("probe", *game, "--file", "all.csv", "--json").objects]
    assert probed == np.load("all.npy")["white_wins"].tolist()
    rows = (tmp_path / "all.csv").read_text().splitlines()[1:]
    assert probed == pytest.approx([float(row.split(",")[-2]) for row in rows], abs=1e-10)

    assert run_tables("publish", "--all", "--out", "race.json").status == 0
    published = (tmp_path / "race.json").read_text()
    assert len(run_tables("remove", "--all", "--json").objects) == slice_count
    assert cli(*shlex.split(json.loads(published)["command"])[1:], "--tables", tmp_path).status == 0
    assert (tmp_path / "race.json").read_text() == published


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("probe ad-elta-stelpur --roll 7,1", 2, "from 1 to 6"),
        ("probe ahnu-and-dhivu --roll 2", 2, "0, 1, 3 or 5"),
        ("probe ahnu-and-dhivu --line", 2, "no best line"),
        ("probe merrils --roll 6,1", 2, "no dice"),
        ("moves merrils --roll 6,1", 2, "no dice"),
        ("show hazard", 2, "does not apply"),
        ("perft ahnu-and-dhivu 2", 2, "does not apply"),
        ("alone ad-elta-stelpur", 2, "does not apply"),
        ("show ahnu-and-dhivu --moves 3:1-4", 2, "not legal"),
        ("tables build ad-elta-stelpur 7v1", 2, "from 1 to 6"),
        ("tables build ahnu-and-dhivu 3v3", 2, "not a slice"),
        ("tables build ahnu-and-dhivu --up-to 231", 2, "from 2 to 230"),
        ("tables export ahnu-and-dhivu 4 --out rows.txt", 2, "format"),
        ("probe ad-elta-stelpur --tables unused", 1, "tables build ad-elta-stelpur 6v6"),
        ("simulate ahnu-and-dhivu --tables unused", 1, "tables build ahnu-and-dhivu 230-to-go"),
        ("solve ahnu-and-dhivu --rule holes=30 --rule pieces=6 --memory 8GB", 1, "limit is 8 GB"),
        ("alone ahnu-and-dhivu --giveaway --memory 1GB", 1, "limit is 1 GB"),
    ],
)
def test_race_errors_name_their_cause(cli, command, status, cause):
    result = cli(*shlex.split(command), "--json")
    assert (result.status, result.out, cause in result.err) == (status, "", True)
    assert len(result.err.splitlines()) <= 2
