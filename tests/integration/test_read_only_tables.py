"""With a read-only table directory, whatever can work without a missing table does."""

import errno
import os

import pytest

from tavern_solve import Explorer, MissingTableError, ResourceError, Tablebase, load_game

SMALL_GAME = ("merrils", "--rule", "pieces=3")
ENDING = "b.w/.../.../....b./..w/.../wbw w 0 0"


@pytest.fixture(params=["mode", "mount"])
def table_directory(request, tmp_path, monkeypatch):
    """Return a directory that is read-only by its mode, or whose writes fail as on a read-only mount."""
    directory = tmp_path / "tables"
    directory.mkdir()
    if request.param == "mode":
        directory.chmod(0o555)
    else:
        real_mkdir = os.mkdir

        def deny_mkdir(path, *arguments):
            if os.fspath(path).startswith(str(directory)):
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), os.fspath(path))
            real_mkdir(path, *arguments)

        monkeypatch.setattr(os, "mkdir", deny_mkdir)
    yield directory
    assert not list(directory.iterdir())


def test_play_gives_hint_from_search(cli, table_directory):
    run = cli("play", "merrils", "--position", ENDING, "--no-save", "--tables", table_directory, stdin=b"hint\n")
    assert run.status == 0
    assert "Proven: " in run.out or "Estimate, not proven: " in run.out


def test_review_continues_and_says_so(cli, table_directory):
    run = cli("review", *SMALL_GAME, "--moves", "d2 d6", "--nodes", 500, "--tables", table_directory, "--json")
    assert len(run.json["steps"]) == 2
    assert "Continuing without the missing tables" in run.err


@pytest.mark.parametrize("game", ["merrils", "halatafl", "malnirala", "ad-elta-stelpur", "ahnu-and-dhivu"])
def test_handout_omits_advice_from_tables(cli, table_directory, game):
    run = cli("handout", game, "--out", "-", "--tables", table_directory)
    assert (run.status, run.out[:15]) == (0, "<!doctype html>")
    assert "can say more" in run.err
    assert "not proven" not in run.out


def test_probe_and_build_name_the_cause(cli, table_directory):
    for command in ("probe", "merrils", "--position", ENDING), ("tables", "build", "merrils", "2v2"):
        run = cli(*command, "--tables", table_directory)
        assert run.status == 1
        assert "writable directory with --tables" in run.err


@pytest.mark.parametrize("table_directory", ["mode"], indirect=True)
@pytest.mark.parametrize("page", ["halatafl", "merrils/tables", "ad-elta-stelpur/puzzles?seed=1"])
def test_explorer_offers_no_build(table_directory, tmp_path, page):
    for directory, has_offer in (tmp_path / "writable", True), (table_directory, False):
        response = Explorer(tables=directory, threads=1).app.test_client().get(f"/{page}")
        assert response.status_code == 200
        assert ('method="post"' in response.text) == has_offer


def test_existing_tables_are_still_read(tmp_path):
    game = load_game("merrils")
    tables = Tablebase(game, tmp_path)
    tables.build("2v2")
    tables.path.chmod(0o555)
    read_only = Tablebase(game, tmp_path)
    assert read_only.stats("2v2") == tables.stats("2v2")
    with pytest.raises(MissingTableError, match="read-only"):
        read_only.stats("3v3")
    with pytest.raises(ResourceError, match="read-only"):
        read_only.build("3v3")
