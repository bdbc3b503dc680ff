"""The rules of Malnirala in words."""

from tavern_solve.core.game import Rulebook
from tavern_solve.games.malnirala.notation import START

MALNIRALA = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        "The board has ten files and ten ranks, with a cross marked on it. The pieces are the kings, rooks, "
        "bishops and pawns of chess, and outside the cross they move and take as they do there.",
        "In the cross, rooks and bishops trade moves, and a pawn goes one square any way, like a king.",
        "A piece that comes into the cross from outside must stop on the first square of it.",
        "A king is taken like any other piece. A player whose turn finds them with no king has lost.",
    ),
    readings=(
        "The starting position and the shape of the cross are ours: the source gives them only in a diagram, "
        "which we do not have. The options start and cross correct them.",
        "White starts.",
        "A piece that is stopped by the cross may take an enemy on that square.",
        "How a piece moves depends only on the square that it leaves. From inside the cross it may slide "
        "along it and out, and it stops if it comes back in.",
        "A pawn in the cross takes in all eight directions too. It has no double step, and cannot take en passant.",
        "Outside the cross, a pawn on its second rank may step twice, unless the first step is into the cross. "
        "It can then be taken en passant. If a cross lets a pawn back to its first rank, it steps once from there.",
        "On its last rank a pawn turns into a rook or a bishop, as there is no queen or knight.",
        "There is no check and no castling. A player who has a king but cannot move has drawn.",
        "Play that never ends is a draw, however often a position comes again.",
    ),
    notation=(
        f"A position is FEN with ten ranks, whose two counters are optional and are not kept: {START}",
        "A move is its two squares, as in UCI: d2d4, or a9a10r for a promotion.",
        "A slice is the mover's pieces against the other's, such as KRvK or KvKR. White moves, unless the name "
        "ends in :b.",
    ),
)
