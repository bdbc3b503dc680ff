"""The rules of Merrils and Nine Men's Morris in words."""

from tavern_solve.core.game import Rulebook

_PLACING = "Each player begins with nine pieces in hand, and sets one on an empty point each turn."
_MILL = "Three of a player's pieces on one straight line are a mill."
_DOUBLE_MILL = "Closing two mills at once still takes only one piece."
_ENDLESS = "A game that can go on for ever is a draw. Repetition and move counts do not end it."
_NOTATION = (
    "A position is ranks 7 to 1 (w, b and . from the left), the side to move, white's hand and black's hand: "
    ".../.../.../....../.../.../... w 9 9",
    "A move is d2 (place) or d2-d3 (slide), with xa1 added for the piece that it takes.",
    "A slice is the mover's pieces against the other's: 5v4, or 5+2v4+3 with pieces in hand.",
)

MERRILS = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        _PLACING,
        "Once a player's hand is empty, a turn moves one of their pieces instead. Nobody may pass.",
        f"{_MILL} Whoever closes one must take an enemy piece that is not in a mill, if there is any.",
        "A player whose turn finds them with no piece, or with no move, has lost.",
    ),
    readings=(
        "The board is the traditional one of three squares, and white starts.",
        "A piece moves along one line to the next point, which must be empty. The source says only that a "
        "piece is moved, and says nothing of flying.",
        _DOUBLE_MILL,
        _ENDLESS,
    ),
    notation=_NOTATION,
)

NINE_MENS_MORRIS = Rulebook(
    source="the traditional game",
    rules=(
        _PLACING,
        "Once a player's hand is empty, a turn slides one of their pieces along a line to the next point, "
        "which must be empty. Nobody may pass.",
        "A player who is down to three pieces flies: a piece may go to any empty point.",
        f"{_MILL} Whoever closes one must take an enemy piece, and one outside a mill if there is any.",
        "A player whose turn finds them with fewer than three pieces, or with no move, has lost.",
    ),
    readings=(
        "White starts.",
        "When all enemy pieces are in mills, any one of them is taken.",
        "Pieces in hand count towards the three, and must be placed before any piece flies.",
        _DOUBLE_MILL,
        _ENDLESS,
    ),
    notation=_NOTATION,
)
