"""Checks a certificate that the geese win Halatafl. It needs only Python's standard library:

    python3 halatafl_checker.py halatafl-proof.xz

A certificate is text, plain or compressed with xz. Line 1 is a JSON header with the format, its version, the rules, the
winner and a bound on the plies of the whole game. Each other line is a flock, written as ranks 9 to 1, followed by
entries. The entry e6:d4-d5:41 means that with the fox on e6, the geese play d4-d5 and win within 41 plies. A position
with no entry uses that of its mirror image, with the move mirrored.

The checker plays the strategy from the start against every move of the fox. Each move of the geese must be a legal step
that leaves the fox no jump, and each step of the fox must lead to a lower bound. Bounds are positive, so every game
ends, and it can end only with the fox unable to move. No goose is ever captured, and the geese always have a move, so
the options multi_jump, stalled_geese and min_geese cannot affect the result.
"""

import json
import lzma
import os
import re
import sys
from typing import Any

FORMAT = "tavern-solve halatafl proof"
VERSION = 1
MAX_BYTES = 100_000_000
MAX_HEADER_LENGTH = 100_000
OPTIONS: dict[str, list[object]] = {
    "diagonals": ["alternating", "all", "none"],
    "geese_diagonal": [True, False],
    "multi_jump": [False, True],
    "stalled_geese": ["pass", "lose"],
    "min_geese": list(range(1, 19)),
}

# A flock is a string with a character for each point and "/" between ranks. A point is an index into that string.
START_FLOCK = ".../.../.../........./........./ggggggggg/ggg/ggg/ggg"
POINT_NAMES = [
    name for rank in "987654321" for name in [*(file + rank for file in ("abcdefghi" if rank in "456" else "def")), "/"]
]
POINTS_BY_NAME = {name: point for point, name in enumerate(POINT_NAMES) if name != "/"}
POINT_AT = {(ord(name[0]) - ord("a") + 1, int(name[1])): point for name, point in POINTS_BY_NAME.items()}
MIRROR_POINTS = {point: POINT_AT[10 - file, rank] for (file, rank), point in POINT_AT.items()}


class InvalidCertificateError(Exception):
    """The certificate proves nothing. The message gives the reason."""


def mirror_flock(flock: str) -> str:
    """Return the mirror image of `flock`."""
    return "/".join(rank[::-1] for rank in flock.split("/"))


def read_certificate(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the validated header, and the unparsed entries of each flock."""
    with open(path, "rb") as file:  # noqa: PTH123
        data = file.read(MAX_BYTES + 1)
    try:
        if data.startswith(b"\xfd7zXZ"):
            decompressor = lzma.LZMADecompressor()
            data = decompressor.decompress(data, MAX_BYTES + 1)
            if not decompressor.eof and len(data) <= MAX_BYTES:
                raise InvalidCertificateError("the file is cut off")
        if len(data) > MAX_BYTES:
            raise InvalidCertificateError(f"it holds over {MAX_BYTES:,} bytes")
        lines = (line[0] for line in re.finditer(r"\S[^\r\n]*", data.decode("utf-8-sig")))
        header = dict(json.loads(next(lines, "")[:MAX_HEADER_LENGTH]))
    except lzma.LZMAError, ValueError, TypeError, RecursionError:
        raise InvalidCertificateError("it is damaged, or is not UTF-8 text that begins with a line of JSON") from None
    validate_header(header)
    entries_by_flock: dict[str, str] = {}
    for line in lines:
        flock, *entries = line.split(None, 1)
        if len(flock) != len(START_FLOCK):
            raise InvalidCertificateError(f"{flock[:60]!r} is not a flock")
        if flock in entries_by_flock:
            raise InvalidCertificateError("a flock has two lines")
        entries_by_flock[flock] = "".join(entries)
    return header, entries_by_flock


def validate_header(header: dict[str, Any]) -> None:
    """Raise InvalidCertificateError unless `header` claims a win for the geese under valid rules."""
    if (header.get("format"), header.get("version"), header.get("winner")) != (FORMAT, VERSION, "geese"):
        raise InvalidCertificateError(f"it is not a win for the geese in version {VERSION} of the format '{FORMAT}'")
    rules = header.get("rules")
    if (
        not isinstance(rules, dict)
        or rules.keys() != OPTIONS.keys()
        or any(value not in OPTIONS[option] for option, value in rules.items())
    ):
        raise InvalidCertificateError("its rules are not a setting of Halatafl's options")
    if type(header.get("plies")) is not int:
        raise InvalidCertificateError("its header gives no whole number of plies")


def parse_strategy(entries_by_flock: dict[str, str]) -> dict[tuple[str, int], tuple[int, int, int]]:
    """Return a mapping from (flock, fox) to (origin, target, bound)."""
    strategy = {}
    for flock, entries in entries_by_flock.items():
        for entry in entries.split(None, len(POINTS_BY_NAME)) or [""]:
            match = re.fullmatch(r"(..):(..)-(..):([1-9][0-9]{0,3})", entry)
            if (
                not match
                or not POINTS_BY_NAME.keys() >= {match[1], match[2], match[3]}
                or (flock, POINTS_BY_NAME[match[1]]) in strategy
            ):
                raise InvalidCertificateError(f"the entry {entry[:30]!r} of {flock[:60]!r} is malformed or repeated")
            fox = POINTS_BY_NAME[match[1]]
            strategy[flock, fox] = POINTS_BY_NAME[match[2]], POINTS_BY_NAME[match[3]], int(match[4])
    return strategy


def build_board(rules: dict[str, Any]) -> tuple[dict[int, list[tuple[int, int | None]]], set[tuple[int, int]]]:
    """Return the fox's moves and the geese's steps on an empty board.

    The first maps each point to a pair for each of its neighbours: the neighbour, and the point on which a jump over it
    lands, or None. The second is a set of (origin, target).
    """

    def has_edge(file: int, rank: int, right: int, up: int) -> bool:
        if (file, rank) not in POINT_AT or (file + right, rank + up) not in POINT_AT or right == up == 0:
            return False
        if right == 0 or up == 0:
            return True
        if rules["diagonals"] == "all":
            return (file + right, rank) in POINT_AT and (file, rank + up) in POINT_AT
        return rules["diagonals"] == "alternating" and (file + rank) % 2 == 0

    fox_moves: dict[int, list[tuple[int, int | None]]] = {point: [] for point in POINT_AT.values()}
    goose_steps = set()
    for (file, rank), point in POINT_AT.items():
        for right in (-1, 0, 1):
            for up in (-1, 0, 1):
                if has_edge(file, rank, right, up):
                    neighbour = POINT_AT[file + right, rank + up]
                    can_jump = has_edge(file + right, rank + up, right, up)
                    landing = POINT_AT[file + 2 * right, rank + 2 * up] if can_jump else None
                    fox_moves[point].append((neighbour, landing))
                    if up == 0 or (up == 1 and (right == 0 or rules["geese_diagonal"])):
                        goose_steps.add((point, neighbour))
    return fox_moves, goose_steps


def check_certificate(path: str | os.PathLike[str]) -> tuple[dict[str, Any], int]:
    """Return the header and the number of entries. Raise InvalidCertificateError unless they prove the claim."""
    header, entries_by_flock = read_certificate(path)
    strategy = parse_strategy(entries_by_flock)
    fox_moves, goose_steps = build_board(header["rules"])
    flocks_by_image = {mirror_flock(flock): flock for flock in entries_by_flock}
    unused_entries = set(strategy)
    bounds: dict[tuple[str, int], int] = {}  # of the positions visited so far, which have the geese to move
    stack = []  # (flock, fox, origin, target) of the visited positions whose move is not yet checked

    def make_error(flock: str, fox: int, cause: str) -> InvalidCertificateError:
        return InvalidCertificateError(f"in '{flock[:fox]}f{flock[fox + 1 :]} g' {cause}")

    def visit_position(flock: str, fox: int, max_bound: int) -> None:
        if (flock, fox) not in bounds:
            is_mirrored = (flock, fox) not in strategy
            key = (flocks_by_image.get(flock, ""), MIRROR_POINTS[fox]) if is_mirrored else (flock, fox)
            if key not in strategy:
                raise make_error(flock, fox, "the strategy has no move")
            origin, target, bounds[flock, fox] = strategy[key]
            unused_entries.discard(key)
            move = (MIRROR_POINTS[origin], MIRROR_POINTS[target]) if is_mirrored else (origin, target)
            stack.append((flock, fox, *move))
        if bounds[flock, fox] > max_bound:
            raise make_error(flock, fox, f"the bound is {bounds[flock, fox]} plies, where only {max_bound} are left")

    for fox in POINTS_BY_NAME.values():
        if START_FLOCK[fox] == ".":
            visit_position(START_FLOCK, fox, header["plies"] - 1)
    while stack:
        flock, fox, origin, target = stack.pop()
        if flock[origin] != "g" or flock[target] != "." or target == fox or (origin, target) not in goose_steps:
            raise make_error(flock, fox, f"{POINT_NAMES[origin]}-{POINT_NAMES[target]} is not legal")
        successor = flock[:origin] + "." + flock[origin + 1 :]
        successor = successor[:target] + "g" + successor[target + 1 :]
        for neighbour, landing in fox_moves[fox]:
            if successor[neighbour] == ".":
                visit_position(successor, neighbour, bounds[flock, fox] - 2)
            elif landing is not None and successor[landing] == ".":
                move_name = f"{POINT_NAMES[origin]}-{POINT_NAMES[target]}"
                raise make_error(flock, fox, f"{move_name} lets the fox jump to {POINT_NAMES[landing]}")
    if unused_entries:
        raise InvalidCertificateError(
            f"play never reaches {len(unused_entries):,} of its entries, so they cannot be checked"
        )
    return header, len(strategy)


def main(arguments: list[str]) -> int:
    """Check the certificate that `arguments` names, and return the exit status."""
    if len(arguments) != 1 or not os.path.isfile(arguments[0]):  # noqa: PTH113
        print("Give the path of one certificate.", file=sys.stderr)
        return 2
    try:
        header, entry_count = check_certificate(arguments[0])
    except InvalidCertificateError as error:
        print(f"Not valid: {error}.")
        return 1
    print(f"Valid: the geese win within {header['plies']} plies ({entry_count:,} entries) under {header['rules']}.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
