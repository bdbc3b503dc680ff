"""Hypothesis strategies for mutated text, random rules and extreme positions, and a runner for them."""

from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from tavern_solve import InputError, load_game
from tavern_solve.core.options import BooleanOption, ChoiceOption, IntegerOption, PermutationOption, SubsetOption
from tavern_solve.games.halatafl.board import RANKS as HALATAFL_RANKS

FUZZ_TOKENS = [
    *"\0\n\r\t /.,;:-+x=#%&\"'[](){}|\\01279wbfgrKRBPkpv",
    *"\u00b2\u0663\u2026\u00df\u0130\u212a\ufeff\u2028\udc80\U0001f3b2",
    *["10", "99", "-1", "+3", "1e3", "1e99", "1e-99", "1e999", "0.5", "1/0", "1/3", "50%", "nan", "inf", "0x10"],
    *["9" * 30, "9" * 5000, "." * 60, "[" * 3000, "[]", "()", "pass", "enter", "true", "none", "fair", "<script>x"],
]

_MALNIRALA_SQUARES = [f"{file}{rank}" for file in "abcdefghij" for rank in range(1, 11)]
_MALNIRALA_PIECE_SETS = ["KRBPkrbp", "Rk", "Bb", "Kk", "Pp", "P", "R", "PPPr", "RBrb"]
_MILL_RANK_WIDTHS = [3, 3, 3, 6, 3, 3, 3]


def run_examples(example_count):
    """Return a decorator that calls `check(draw)` at once, on `example_count` reproducible examples.

    A test applies it to a nested function, which can then use the test's fixtures and accumulate results.
    """

    def run(check):
        @settings(
            max_examples=example_count,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(st.data())
        def check_example(data):
            check(data.draw)

        check_example()

    return run


@st.composite
def mutate_text(draw, text, *, min_edit_count=1, tokens=FUZZ_TOKENS):
    """Delete, replace, insert or duplicate a few substrings of `text`."""
    for _ in range(draw(st.integers(min_edit_count, min_edit_count + 2))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.sampled_from([0, 1, 2, 9, len(text)]))
        replacement = draw(st.sampled_from(["", text[start:stop] * 2, *text[:40]]) | st.sampled_from(tokens))
        text = text[:start] + replacement + text[stop:]
    return text


@st.composite
def make_random_variant(draw, name):
    """Load the game `name` under any valid combination of its options."""
    rules = {option.name: draw(_make_option_value(option)) for option in load_game(name).options}
    if name == "malnirala":
        rules["cross"] = draw(_sample_subset(_MALNIRALA_SQUARES))
    if name == "hazard":  # a total must not both win and lose
        for throw in ("first", "later"):
            rules[f"{throw}_loses"] = [
                total for total in rules[f"{throw}_loses"] if total not in rules[f"{throw}_wins"]
            ]
    try:
        return load_game(name, **rules)
    except InputError:
        reject()


@st.composite
def make_extreme_position(draw, game):
    """Make a position with very few, very many or unbalanced pieces. It need not be reachable."""
    draw_text = {
        "merrils": _draw_mill_position,
        "nine-mens-morris": _draw_mill_position,
        "halatafl": _draw_halatafl_position,
        "malnirala": _draw_malnirala_position,
        "ad-elta-stelpur": _draw_ring_position,
        "ahnu-and-dhivu": _draw_dragon_position,
    }[game.name]
    try:
        return game.position(draw_text(draw, game))
    except InputError:
        reject()


@st.composite
def play_random_game(draw, game, max_plies):
    """Play up to `max_plies` random moves, and return the last position and the moves."""
    position = game.start()
    moves = []
    for _ in range(draw(st.integers(0, max_plies))):
        if legal_moves := position.legal_moves():
            moves.append(draw(st.sampled_from(legal_moves)))
            position = position.play(moves[-1])
    return position, moves


def _make_option_value(option):
    match option:
        case BooleanOption():
            return st.booleans()
        case IntegerOption():
            extremes = st.sampled_from([option.default, option.minimum, option.maximum])
            return extremes | st.integers(option.minimum, option.maximum)
        case ChoiceOption():
            return st.sampled_from(option.choices)
        case PermutationOption():
            return st.permutations(option.members)
        case SubsetOption():
            return _sample_subset(option.members)
    return st.just(option.default)


@st.composite
def _sample_subset(draw, items):
    size = draw(st.sampled_from([len(items) // 3, 0, 1, 2, len(items) - 1, len(items)]))
    return _draw_rng(draw).sample(items, size)


def _draw_rng(draw):
    """Draw one seed for a bulk choice, since Hypothesis's own permutations are biased toward the identity."""
    return draw(st.randoms(use_true_random=True))


def _draw_count(draw, maximum):
    return draw(st.sampled_from([maximum, 0, min(1, maximum)]) | st.integers(0, maximum))


def _draw_board(draw, pieces, rank_widths):
    points = list(pieces.ljust(sum(rank_widths), "."))
    _draw_rng(draw).shuffle(points)
    return "/".join("".join(points.pop() for _ in range(width)) for width in rank_widths)


def _draw_mill_position(draw, game):
    counts = [_draw_count(draw, game.rules["pieces"]) for _ in "wb"]
    hands = [_draw_count(draw, game.rules["pieces"] - count) for count in counts]
    board = _draw_board(draw, "w" * counts[0] + "b" * counts[1], _MILL_RANK_WIDTHS)
    return f"{board} {draw(st.sampled_from('wb'))} {hands[0]} {hands[1]}"


def _draw_halatafl_position(draw, _game):
    pieces = draw(st.sampled_from(["f", "f", "f", ""])) + "g" * _draw_count(draw, 18)
    return f"{_draw_board(draw, pieces, list(map(len, HALATAFL_RANKS)))} {draw(st.sampled_from('fg'))}"


def _draw_malnirala_position(draw, _game):
    kings = draw(st.sampled_from(["Kk", "Kk", "Kk", "K"]))
    pieces = _draw_rng(draw).choices(draw(st.sampled_from(_MALNIRALA_PIECE_SETS)), k=_draw_count(draw, 98))
    ranks = _draw_board(draw, kings + "".join(pieces), [10] * 10).split("/")
    for index in (0, -1):
        ranks[index] = ranks[index].replace("P", ".").replace("p", ".")
    return f"{'/'.join(ranks)} {draw(st.sampled_from('wb'))} - -"


def _draw_ring_position(draw, game):
    pieces = "".join(side * _draw_count(draw, game.rules["counters"]) for side in "wr")
    return f"{_draw_board(draw, pieces, [24])} {draw(st.sampled_from('wr'))}"


def _draw_dragon_position(draw, game):
    holes = range(1, game.rules["holes"] + 1)
    sides = [_draw_rng(draw).sample(holes, _draw_count(draw, game.rules["pieces"])) for _ in "wr"]
    return f"{'/'.join(','.join(map(str, side)) or '-' for side in sides)} {draw(st.sampled_from('wr'))}"
