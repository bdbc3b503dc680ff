"""The mill games' puzzles are distinct up to symmetry."""

from tavern_solve import load_game, make_puzzles
from tavern_solve.games.mills import board as mills_board


def test_exhausted_slice_gives_no_symmetric_duplicates(monkeypatch):
    game = load_game("merrils", pieces=3)
    monkeypatch.setattr("tavern_solve.puzzles.generation.MAX_EMPTY_ATTEMPTS", 4)
    puzzles = make_puzzles(game, 5000, depth=3, slices=["3v1"], seed=1)

    def list_symmetric_images(position):
        owners = {point: side == position.turn for point, side in position.pieces().items()}
        return {
            frozenset((symmetry[point], own) for point, own in owners.items())
            for symmetry in mills_board.get_symmetries()
        }

    assert 1 < len(puzzles) < 5000
    assert len({frozenset(list_symmetric_images(puzzle.position)) for puzzle in puzzles}) == len(puzzles)
