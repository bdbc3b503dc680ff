"""Diagrams and move routes."""

import re
from random import Random
from xml.etree import ElementTree

import pytest
from hypothesis import strategies as st

from tavern_solve import RacePosition, load_game
from tavern_solve.drawing.scene import SvgDefinitions
from tavern_solve.reports.boards import create_scene, get_move_route, render_board
from tests.helpers.fuzzing import run_examples

GAMES = [
    ("nine-mens-morris", {"pieces": 5}),
    ("halatafl", {"multi_jump": True}),
    ("malnirala", {}),
    ("ad-elta-stelpur", {}),
    ("ahnu-and-dhivu", {"holes": 12, "pieces": 3}),
]


@pytest.mark.parametrize(("name", "rules"), GAMES)
def test_route_transforms_position_into_child(name, rules):
    def get_occupied_points(position, side):
        if isinstance(position, RacePosition):
            return {position.create_tracks().get_point_name(side == "red", point) for point in position.pieces()[side]}
        return {point for point, piece in position.pieces().items() if piece[0] == side[0]}

    game = load_game(name, **rules)
    captured_points = []

    @run_examples(5)
    def check(draw):
        rng = Random(draw(st.integers(0, 2**32)))
        position = game.start()
        for _ in range(80):
            if position.outcome():
                break
            move = rng.choice(position.legal_moves())
            route = get_move_route(position, move)
            child = position.play(move)
            own_points = get_occupied_points(position, position.turn) | {route.placed} - {None}
            for origin, target in route.steps:
                own_points = own_points - {origin} | {target}
            assert own_points == get_occupied_points(child, position.turn)
            if child.turn != position.turn:
                remaining_points = get_occupied_points(position, child.turn) - set(route.captured)
                assert remaining_points == get_occupied_points(child, child.turn)
            captured_points.extend(route.captured)
            ElementTree.fromstring(render_board(position, move=move))
            position = child

    assert captured_points or name == "ahnu-and-dhivu"


@pytest.mark.parametrize(("name", "rules"), GAMES)
def test_points_have_distinct_coordinates(name, rules):
    points = create_scene(load_game(name, **rules).start()).points
    assert len(set(points.values())) == len(points)


def test_flipped_board_is_rotated():
    start = load_game("malnirala").start()
    assert create_scene(start, flipped=True).points["b1"] == create_scene(start).points["i10"]


def test_boards_share_svg_definitions():
    start = load_game("malnirala").start()
    definitions = SvgDefinitions()
    diagram = render_board(start, definitions=definitions)
    assert 3 * len(diagram) < len(render_board(start))
    assert set(re.findall(r'href="#(\w+)"', diagram)) == set(re.findall(r' id="(\w+)"', definitions.svg()))
    assert "white king on e1" in diagram
