"""Choosing a game and its options, by name and from a file."""

import pickle
import shlex

import pytest

import tavern_solve
from tavern_solve import InvalidRulesError, game_names, load_game

HOUSE_RULES = 'game = "merrils"\npieces = 6\nmills_safe = false\n'


def test_every_public_name_can_be_imported():
    assert [getattr(tavern_solve, name).__name__ for name in tavern_solve.__all__] == tavern_solve.__all__


@pytest.mark.parametrize("name", game_names())
def test_every_game_has_a_rulebook_and_lists_existing_commands(cli, name):
    game = load_game(name)
    assert pickle.loads(pickle.dumps(game)) == game
    assert cli("rules", *shlex.split(game.cli_arguments), "--json").json["readings"]
    assert [cli(command, "--help").status for command in game.commands] == [0] * len(game.commands)


@pytest.mark.parametrize("name", ["nine-mens-morris", "Nine Men's Morris", " NINE_MENS_MORRIS "])
def test_game_name_is_normalized(name):
    assert dict(load_game(name).rules) == {"pieces": 9, "min_pieces": 3, "flying": True, "mills_safe": False}


@pytest.mark.parametrize(
    ("name", "rules", "cause"),
    [
        ("merils", {}, "Did you mean merrils"),
        ("merrils", {"peices": 3}, "Did you mean pieces"),
        ("merrils", {"pieces": 10}, "from 3 to 9"),
        ("merrils", {"pieces": 4.5}, "whole number"),
        ("merrils", {"min_pieces": True}, "whole number"),
        ("merrils", {"flying": "maybe"}, "true or false"),
        ("no-such-file.toml", {}, "cannot be read"),
    ],
)
def test_invalid_rules_error_names_cause(name, rules, cause):
    with pytest.raises(InvalidRulesError, match=cause):
        load_game(name, **rules)


@pytest.mark.parametrize(
    "content",
    [
        HOUSE_RULES,
        "\ufeff" + HOUSE_RULES.replace("\n", "\r\n"),
        HOUSE_RULES.replace("\n", "\r"),
        f'# Our table\n\nversion = 1\ntitle = "The Red Lion"\n{HOUSE_RULES}\n\n',
        'Game = "Merrils"\nPIECES = "6"\nmills-safe = "No"',
        'game = "merrils"\n[rules]\npieces = 6\nmills_safe = false',
    ],
)
def test_house_rules_layouts_are_equivalent(content, tmp_path):
    file = tmp_path / "house.toml"
    file.write_bytes(content.encode())
    assert load_game(file) == load_game(str(file)) == load_game("merrils", pieces=6, mills_safe=False)
    assert load_game(file, pieces=4).house_rules == {"pieces": 4, "mills_safe": False}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"pieces = 6", "names no game"),
        (b"game = merrils", "line 1"),
        (HOUSE_RULES.encode("utf-16"), "UTF-8"),
        (HOUSE_RULES.encode() + b"Pieces = 5", "twice"),
        (HOUSE_RULES.encode() + b"version = 2", "Upgrade"),
        (HOUSE_RULES.encode() + b"fly = true", r"house\.toml: merrils has no option"),
        (b"#" * 2_000_000, "too long"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_invalid_house_rules_error_names_cause(content, cause, tmp_path):
    (tmp_path / "house.toml").write_bytes(content)
    with pytest.raises(InvalidRulesError, match=cause):
        load_game(tmp_path / "house.toml")
