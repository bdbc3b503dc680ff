"""The `tables` commands."""

import json
import shlex


def test_tables_commands(cli, tmp_path):
    def run_tables(*arguments):
        return cli("tables", *arguments, "--tables", tmp_path)

    assert "It would build 9 slices" in run_tables("build", "merrils", "--up-to", 3, "--dry-run").out
    assert "No tables" in run_tables("list").out
    built = run_tables("build", "merrils", "--up-to", 3, "--json")
    assert len(built.json["slices"]) == 9
    assert "of memory" in built.err
    assert run_tables("build", "merrils", "3V3", "--json").json["slices"] == []
    assert len(run_tables("list", "--json").objects) == 9
    assert "min_pieces=1" in run_tables("list").out
    assert "3v3" in run_tables("list", "merrils").out
    assert run_tables("list", "merrils", "--rule", "flying=true", "--json").out == ""

    stats = run_tables("stats", "merrils", "3v3", "--json").json
    assert [stats[key] for key in ("wins", "draws", "losses", "longest_win")] == [1441388, 614124, 636408, 47]
    assert set(stats["classes"]) == {"wins", "draws", "losses"}
    assert cli("probe", "merrils", "--position", stats["longest_win_position"], "--json").json["depth"] == 47
    assert "1,441,388" in run_tables("stats", "merrils", "3v3", "2v2").out
    assert len(run_tables("export", "merrils", "1v1").out.splitlines()) == 553
    assert "All " in run_tables("verify", "merrils").out
    assert "A sample of 100 " in run_tables("verify", "merrils", "3v3", "--sample", 100).out

    (file,) = tmp_path.glob("*/3v3.tvt")
    file.write_bytes(file.read_bytes()[:-9])
    damaged = run_tables("verify", "merrils")
    assert (damaged.status, run_tables("list").status) == (1, 1)
    recovery_command = shlex.split(damaged.err.split("`")[1])
    assert cli(*recovery_command[1:]).status == 0
    assert len(run_tables("remove", "merrils", "--all", "--json").objects) == 8
    assert run_tables("verify", "merrils").status == 1


def test_published_command_reproduces_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("tables", "publish", "merrils", "--rule", "pieces=3", "--all", "--out", "small.json").status == 0
    published = (tmp_path / "small.json").read_text()
    results = json.loads(published)
    assert len(results["first_moves"]) == 24
    assert len(results["longest_wins"][0]["line"].split()) == results["longest_wins"][0]["depth"]
    (tmp_path / "small.json").unlink()
    assert cli(*shlex.split(results["command"])[1:], "--tables", tmp_path / "fresh").status == 0
    assert (tmp_path / "small.json").read_text() == published
