"""The commands `games`, `rules`, `show`, `moves` and `perft`."""


def test_games_and_rules(cli):
    assert {"merrils", "nine-mens-morris"} <= {game["game"] for game in cli("games", "--json").objects}
    assert "nine-mens-morris" in cli("games").out
    text = cli("rules", "merrils", "--rule", "Pieces = 5").out
    assert text.index("Columbia Games") < text.index("Our readings") < text.index("pieces = 5 (a house rule")
    assert cli("rules", "merrils", "--json").json["readings"]


def test_show_moves_and_perft(cli, tmp_path):
    shown = cli("show", "merrils", "--moves", "d2 d6", "--svg", tmp_path / "board.svg", "--json").json
    assert shown["pieces"] == {"d2": "white", "d6": "black"}
    assert "black on d6" in (tmp_path / "board.svg").read_text()
    assert cli("moves", "merrils", "--position", "w../.../.../....../.../.../..b w 0 0", "--json").json == {
        "position": "w../.../.../....../.../.../..b w 0 0",
        "moves": ["a7-a4", "a7-d7"],
    }
    assert cli("perft", "merrils", 3).out == "12144\n"
    divided = cli("perft", "merrils", 5, "--divide", "--json", "--seed", 1, "--tables", "unused").json
    assert divided["nodes"] == sum(divided["divide"].values()) == 5140800
    assert cli("perft", "merrils", 0, "--divide", "--json").json["nodes"] == 1
