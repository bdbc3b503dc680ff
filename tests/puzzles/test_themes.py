"""Each theme, on lines that show it and on lines that do not."""

import pytest

from tavern_solve import InputError, RaceTablebase, load_game, puzzle_themes
from tavern_solve.puzzles.races import RollAnalysis
from tests.helpers.puzzles import RACE_TURNS, WINNING_LINES, detect_theme_names, make_line


@pytest.mark.parametrize(("name", "position", "moves", "themes"), WINNING_LINES)
def test_themes_of_line(name, position, moves, themes):
    line = make_line(name, position, moves)
    assert line.final_position.outcome().winner == line.solver_side
    assert detect_theme_names(line) == tuple(themes.split())


@pytest.mark.parametrize(("name", "rules", "position", "roll", "themes"), RACE_TURNS)
def test_themes_of_race_turn(name, rules, position, roll, themes):
    game = load_game(name, **rules)
    analysis = RollAnalysis(RaceTablebase(game), game.position(position), roll)
    assert [theme.name for theme in analysis.detect_themes()] == themes.split()


def test_every_theme_has_positive_and_negative_case():
    cases = [(name, themes.split()) for name, *_, themes in [*WINNING_LINES, *RACE_TURNS]]
    game_themes = {name: puzzle_themes(load_game(name)) for name, _ in cases}
    for theme in set().union(*game_themes.values()) - {"fork-of-kings"}:
        assert {theme in themes for name, themes in cases if theme in game_themes[name]} == {True, False}, theme


def test_game_without_puzzle_component_is_rejected():
    with pytest.raises(InputError, match="does not apply"):
        puzzle_themes(load_game("hazard"))
