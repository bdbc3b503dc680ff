"""The solitaire solver, and the cost of playing for the fewest turns."""

import json

import pytest

from tavern_solve import load_game
from tavern_solve.games.ahnu_and_dhivu.solitaire import LoneDragon
from tests.helpers.support import ROOT, TESTS_DIRECTORY
from tests.oracles.races import NaiveAhnuAndDhivu

DRAGONS = "ahnu-and-dhivu"
REFERENCE = json.loads((TESTS_DIRECTORY / "data/races.json").read_text())


@pytest.mark.parametrize("entry", REFERENCE["ahnu_alone"])
def test_expected_turns_match_the_reference(entry):
    solver = LoneDragon(load_game(DRAGONS, must_move=entry["must_move"]))
    assert abs(solver.turns() - entry["min_expected_turns_float"]) <= solver.error < 1e-10


@pytest.mark.parametrize("must_move", [True, False])
def test_giveaway_matches_the_naive_solver(must_move):
    naive = NaiveAhnuAndDhivu(9, 2, must_move)
    game = load_game(DRAGONS, holes=9, pieces=2, must_move=must_move)
    solver = LoneDragon(game)
    turns = naive.solve_solitaire()

    def play_fewest_turns(state, roll):
        """The product breaks ties, and the naive turns confirm that its move is among the best."""
        position = game.position(naive.format_position(state))
        results = naive.list_successors(state, roll)
        move, move_turns = solver.rank_moves(position, roll)[0]
        (chosen,) = [child for child in results if naive.format_position(child) == str(position.play(move))]
        assert move_turns == pytest.approx(min(naive.get_move_cost(turns, child[state[2]], roll) for child in results))
        return chosen

    def solve_start(*solitaire_sides):
        return naive.solve(
            lambda state, roll, results: [play_fewest_turns(state, roll)] if state[2] in solitaire_sides else results
        )[(), (), 0]

    giveaway = solver.giveaway()
    exact = naive.solve()
    expected = [exact[(), (), 0], solve_start(0), solve_start(1), solve_start(0, 1)]
    assert [giveaway.neither, giveaway.white, giveaway.red, giveaway.both] == pytest.approx(
        expected, abs=giveaway.error
    )
    losses = {
        (naive.format_position(state), roll): max(map(exact.get, naive.list_successors(state, roll)))
        - exact[play_fewest_turns(state, roll)]
        for state in exact
        for roll in naive.rolls
        if state[2] == 0 and naive.get_winner(state) is None
    }
    assert giveaway.worst.loss == pytest.approx(max(losses.values()), abs=giveaway.worst.error)
    assert giveaway.worst.loss == pytest.approx(losses[str(giveaway.worst.position), giveaway.worst.move[0]], abs=1e-7)


@pytest.mark.parametrize("entry", REFERENCE["ahnu_alone"])
def test_published_giveaway_matches_the_reference(entry):
    name = DRAGONS if entry["must_move"] else f"{DRAGONS}-free-passing"
    published = json.loads((ROOT / "tables" / f"{name}.json").read_text())["playing_for_fewest_turns"]
    expected = entry["white_wins_when_both_minimise_turns"]["ties_to_foremost"]
    assert abs(published["both"] - expected) <= published["error"]
