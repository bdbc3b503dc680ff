"""Suites that are drawn from the tables."""

from collections import Counter

from tavern_solve import (
    Tablebase,
)
from tavern_solve.arena.grading import sampling
from tavern_solve.arena.grading.sampling import draw_suite
from tests.helpers.suites import GAME, get_suite


def test_questions_agree_with_single_probes():
    tables = Tablebase(GAME)
    assert len({question.position for question in get_suite().questions}) == 300
    for question in get_suite().questions:
        ranked = tables.rank_moves(question.position)
        verdict = tables.probe(question.position)
        assert list(question.ranking.items()) == ranked
        assert list(question.accepted) == [move for move, move_verdict in ranked if move_verdict.value == verdict.value]
        assert len(question.accepted) < len(ranked)
        assert question.depth == (verdict.depth or max(move_verdict.depth or 0 for _, move_verdict in ranked))


def test_suite_is_stratified():
    questions = get_suite().questions
    assert Counter(question.source for question in questions) == {"play": 150, "uniform": 150}
    assert min(Counter(question.phase for question in questions)[phase] for phase in get_suite().phases) >= 50
    assert len({question.depth_band for question in questions}) >= 4
    assert get_suite().coverage.share == 1
    for question in questions:
        side, white, black = str(question.position).split()[1:]
        assert white == black == "0" or int(black) - int(white) == (side == "b")


def test_each_game_gives_at_most_one_position(monkeypatch):
    games = []
    play_games = sampling.play_sample_games

    def record_games(*arguments):
        games.extend(new := play_games(*arguments))
        return new

    monkeypatch.setattr(sampling, "play_sample_games", record_games)
    states = {question.position.state for question in draw_suite(GAME, 200, seed=2, source="play").questions}
    game_counts = Counter(state for game in games for state in set(game))
    assert len(states) == 200
    assert max(sum(game_counts[state] == 1 for state in states & set(game)) for game in games) == 1
