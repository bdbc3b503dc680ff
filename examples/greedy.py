"""A player for the board games: tavern-solve match merrils python:examples/greedy.py:choose random"""


def choose(position, rng):
    """Take a piece if one can be taken, and leave the opponent few moves."""
    after = dict(position.successors())
    cost = {move: (len(one.pieces()), len(one.legal_moves()), rng.random()) for move, one in after.items()}
    return min(cost, key=cost.get)
