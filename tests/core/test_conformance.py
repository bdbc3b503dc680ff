"""Every board game, under every option, against its naive rules."""

import pickle
from random import Random
from xml.etree import ElementTree

import pytest

from tavern_solve import load_game, perft, perft_divide
from tests.helpers.support import list_naive_variants

pytestmark = pytest.mark.parametrize(("name", "rules", "naive"), list_naive_variants())


def generate_position_texts(naive, seed):
    rng = Random(seed)
    yield from (naive.make_random_position(rng) for _ in range(150))
    text = naive.get_start_position()
    for _ in range(150):
        yield text
        text = rng.choice(list(naive.list_successors(text).values()) or [naive.get_start_position()])


def test_moves_and_outcomes_agree(name, rules, naive):
    game = load_game(name, **rules)
    assert str(game.start()) == naive.get_start_position()
    for text in generate_position_texts(naive, 1):
        position = game.position(text)
        expected = naive.list_successors(text)
        assert str(position) == text
        assert sorted(position.legal_moves()) == sorted(expected), text
        assert {move: str(child) for move, child in position.successors()} == expected
        assert perft(position, 1, threads=1) == len(expected)
        if expected:
            assert position.outcome() is None
        else:
            assert position.outcome().winner == naive.get_winner(text)


def test_perft_agrees(name, rules, naive):
    game = load_game(name, **rules)
    rng = Random(2)
    for _ in range(6):
        text = naive.make_random_position(rng)
        expected = {move: len(naive.list_successors(child)) for move, child in naive.list_successors(text).items()}
        assert perft_divide(game.position(text), 2) == expected
        assert perft(game.position(text), 2) == sum(expected.values())


def test_positions_round_trip_and_are_drawn(name, rules, naive):
    game = load_game(name, **rules)
    rng = Random(3)
    positions = [game.position(naive.make_random_position(rng)) for _ in range(20)]
    assert game.from_array(game.to_array(positions)) == positions
    assert pickle.loads(pickle.dumps(positions)) == positions
    for position in positions:
        titles = {element.text for element in ElementTree.fromstring(position.svg()).iter()}
        assert {f"{piece} on {point}" for point, piece in position.pieces().items()} <= titles
