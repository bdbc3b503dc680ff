"""Any text typed at `play`, given as an option or put in an explorer URL gives a result or an error message."""

import re
from html import unescape

import pytest
from hypothesis import strategies as st

from tavern_solve import BoardGame, RaceGame, game_names, load_game, play, play_for_coins, read_records
from tavern_solve.explorer import Explorer
from tests.helpers.fuzzing import FUZZ_TOKENS, mutate_text, play_random_game, run_examples

EXAMPLE_COUNT = 60
# A URL and the captured output are UTF-8, which has no lone surrogate.
ENCODABLE_TOKENS = [token for token in FUZZ_TOKENS if token != "\udc80"]


def mutate_sometimes(text):
    return st.just(text) | mutate_text(text, min_edit_count=0, tokens=ENCODABLE_TOKENS)


def sample_keys(mapping, max_size):
    return st.lists(st.sampled_from(list(mapping)), min_size=1, max_size=max_size, unique=True)


@pytest.mark.parametrize("name", game_names())
def test_play_repeats_its_prompt_and_saves_a_legal_record(name, tmp_path_factory, scale):
    game = load_game(name)
    output_lines = []

    @run_examples(6 * scale)
    def check(draw):
        remaining_inputs = iter(range(50))
        listed_moves = ["1"]

        def read_line(prompt):
            if next(remaining_inputs, None) is None:
                raise EOFError
            listed_moves[:] = re.findall(r"\b[a-j]?\d[\w-]*", output_lines[-1]) or listed_moves
            commands = st.sampled_from(["moves", "", "undo", "board", "draw", "?"])
            return draw((st.sampled_from(tuple(listed_moves)) | commands).flatmap(mutate_sometimes))

        if isinstance(game, BoardGame | RaceGame):
            path = tmp_path_factory.mktemp("play") / "game.pgn"
            record = play(game, "random", out=path, seed=1, ask=read_line, say=output_lines.append)
            assert (read_records(path)[0].moves if path.exists() else ()) == record.moves
        else:
            result = play_for_coins(game, [90, 90, 90], seed=1, ask=read_line, say=output_lines.append)
            assert sum(result.coins) == 270

    assert len(output_lines) > 100
    assert not any("9" * 200 in line for line in output_lines)


@pytest.mark.parametrize("name", ["hazard", "feathers"])
def test_mutated_dice_options(cli, name, scale):
    statuses = set()
    die = "1,1,1,2" + ",1,1" * (name == "hazard")
    values = {
        "--dice": [die, f"2={die}", "0,0,0,1" + ",0,0" * (name == "hazard"), f"{die}+fair"],
        "--bankrolls": ["3,4", "2, 2, 2"],
        "--stakes": ["1,2.5,1/3"],
        "--hand": ["4,4,3,1", "crow"],
        "--players": ["3"],
        "--rounds": ["5"],
        "--confidence": ["0.9"],
        "--names": ["Ann,Bob"],
        "--rule": ["later_loses=[]", "first_wins=2,3"] if name == "hazard" else ["ties=split", "by_total=crow"],
    }
    commands = {
        "odds": ["--dice", "--players", "--confidence", "--rule", "--stakes" if name == "hazard" else "--hand"],
        "ruin --bankrolls 2,3 --lengths": ["--dice", "--rounds", "--rule"],
        "ruin --exact --rounds 4 --bankrolls 2,3": ["--bankrolls", "--dice", "--rule"],
        "simulate --games 40 --seed 1": ["--dice", "--players", "--names", "--stakes", "--rule"],
    }

    @run_examples(EXAMPLE_COUNT * scale)
    def check(draw):
        command = draw(st.sampled_from(list(commands)))
        arguments = [
            f"{option}={draw(st.sampled_from(values[option]).flatmap(mutate_sometimes))}"
            for option in draw(sample_keys(commands[command], 2))
        ]
        run = cli(*command.split(), name, *arguments, *["--json"] * draw(st.booleans()))
        statuses.add(run.status)
        assert run.status == 0 or (run.status == 2 and run.err.startswith("Error: ")), arguments
        assert not re.search(r"\b(NaN|Infinity)\b", run.out), arguments

    assert statuses == {0, 2}


@pytest.mark.parametrize("name", game_names())
def test_mutated_explorer_urls(name, tmp_path, scale):
    game = load_game(name)
    statuses = set()
    app = Explorer(tables=tmp_path).app
    app.testing = True  # an exception propagates, and does not become an error page

    @run_examples(EXAMPLE_COUNT * scale)
    def check(draw):
        option = draw(st.sampled_from(list(game.rules)))
        fields = {f"rule.{option}": str(game.rules[option])}
        if isinstance(game, BoardGame | RaceGame):
            position, moves = draw(play_random_game(game, 30))
            sections = ["", "", "", "/setup", "/rules", "/tables"]
            fields |= {"position": str(position), "moves": " ".join(moves), "play": "".join(moves[:1]), "at": "1"}
            fields |= {"point": draw(st.sampled_from([*position.pieces(), "1"])), "clear": "", "done": "", "use": ""}
            fields |= {"go": "0", "roll": "1", "seed": "7", "side": position.turn, "view": "flipped", "reply": ""}
            fields |= {"against": "random", "slice": "2v2"}
        else:
            sections = ["", "", "", "/rules"]
            fields |= {"face1": "2", "dice": "fair", "seat": "2", "rounds": "5"}
        path = f"/{name}{draw(st.sampled_from(sections))}"
        if "/setup" in path:  # its fields differ by game, so they are read from its form
            form = app.test_client().get(path).text
            fields |= {key: unescape(value) for key, value in re.findall(r'name="([^"]+)" value="([^"]*)"', form)}
        query = {key: draw(mutate_sometimes(fields[key])) for key in draw(sample_keys(fields, 3))}
        without_search = {"values": "off", "against": "random", "bankrolls": "2,3"}
        response = app.test_client().get(path, query_string=without_search | query)
        statuses.add(response.status_code)
        assert response.status_code in (200, 302, 400, 404, 409, 414), (path, query)
        assert "<script>x" not in response.text, (path, query)

    assert statuses >= {200, 400}
