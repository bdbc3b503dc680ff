"""The state of a match: each pairing's counts and statistics, and the standings."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xxhash import xxh3_128_digest

from tavern_solve.arena.matches.game_runner import FAULTS
from tavern_solve.arena.matches.statistics import EloEstimate, Sprt, estimate_elo
from tavern_solve.arena.records.record import Record
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError

# In a game with late moves: how many each side made, and the most seconds by which one of them exceeded its limit.
LATE_MOVE_TAGS = ("LateMoves", "MaxOverrun")

_MAX_CONSECUTIVE_REPEATS = 200  # repeated pairs, after which a sequential test ends undecided


@dataclass
class Pairing:
    """The games between two players, from the first one's point of view. Statistics exclude `repeated_pairs`."""

    players: tuple[str, str]
    sprt: Sprt | None = None
    wins: int = 0
    draws: int = 0
    losses: int = 0
    pentanomial: list[int] = field(default_factory=lambda: [0] * 5)
    repeated_pairs: int = 0
    llr: float | None = None
    endings: Counter[str] = field(default_factory=Counter)
    forfeit_counts: Counter[str] = field(default_factory=Counter)  # by player
    late_moves: Counter[str] = field(default_factory=Counter)  # by player
    max_overruns: dict[str, float] = field(default_factory=dict)  # seconds past the limit, of players with late moves
    pair_scores: list[int] = field(default_factory=list, repr=False)  # in half points, of each pair that counts
    _game_hashes: set[bytes] = field(default_factory=set, repr=False)
    _consecutive_repeats: int = field(default=0, repr=False)

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float | None:
        return (self.wins + self.draws / 2) / self.games if self.games else None

    @property
    def decided_by_faults(self) -> bool:
        """Whether more than half of the decisive games were forfeited."""
        return 2 * self.forfeit_counts.total() > self.wins + self.losses

    @property
    def elo_estimate(self) -> EloEstimate:
        return estimate_elo(self.pentanomial)

    @property
    def accepted(self) -> str | None:
        """The hypothesis that the sequential test has accepted, H0 or H1."""
        return self.sprt.accepted(self.llr or 0) if self.sprt else None

    @property
    def is_sprt_finished(self) -> bool:
        return self.sprt is not None and (
            self.accepted is not None or self._consecutive_repeats >= _MAX_CONSECUTIVE_REPEATS
        )

    def add_pair(self, pair: Sequence[Record]) -> None:
        """Count two games. The first player has the first side in the first game."""
        points = [_count_half_points(record, side) for side, record in enumerate(pair)]
        self.wins += points.count(2)
        self.draws += points.count(1)
        self.losses += points.count(0)
        self.endings.update(record.tags["Ending"] for record in pair)
        self.forfeit_counts.update(get_forfeiting_player(record) for record in pair if record.tags["Ending"] in FAULTS)
        for record in pair:
            self._count_late_moves(record)
        game_hashes = {
            xxh3_128_digest(record.start.state + f"{side} {record.result} {' '.join(record.moves)}".encode())
            for side, record in enumerate(pair)
        }
        if game_hashes & self._game_hashes:
            self.repeated_pairs += 1
            self._consecutive_repeats += 1
            return
        self._game_hashes |= game_hashes
        self._consecutive_repeats = 0
        self.pentanomial[sum(points)] += 1
        self.pair_scores.append(sum(points))
        if self.sprt:
            self.llr = self.sprt.llr(self.pentanomial)

    def sample_pentanomial_history(self, max_samples: int) -> Iterator[tuple[int, list[int]]]:
        """Yield a pair count and the pentanomial at that count, at equal intervals that end with the last pair."""
        pentanomial = [0] * 5
        total = len(self.pair_scores)
        for pair_count, score in enumerate(self.pair_scores, 1):
            pentanomial[score] += 1
            if (total - pair_count) % math.ceil(total / max_samples) == 0:
                yield pair_count, pentanomial.copy()

    def _count_late_moves(self, record: Record) -> None:
        counts, overruns = (record.tags.get(name, "0 0").split() for name in LATE_MOVE_TAGS)
        for player, count, overrun in zip(record.players, map(int, counts), map(float, overruns), strict=True):
            if count:
                self.late_moves[player] += count
                self.max_overruns[player] = max(self.max_overruns.get(player, 0), overrun)

    def as_json(self) -> dict[str, object]:
        attributes = ("players", "games", "wins", "draws", "losses", "score", "pentanomial", "repeated_pairs")
        sprt_json = self.sprt and {**vars(self.sprt), "bounds": self.sprt.bounds, "accepted": self.accepted}
        return {
            "decided_by_faults": self.decided_by_faults,
            **{name: getattr(self, name) for name in attributes},
            **self.elo_estimate._asdict(),
            "llr": self.llr,
            "sprt": sprt_json,
            "endings": dict(self.endings),
            "forfeits": {player: self.forfeit_counts[player] for player in self.players},
            "late_moves": {player: self.late_moves[player] for player in self.players},
        }


def format_late_move_tags(late_moves: Sequence[tuple[int, float]]) -> dict[str, str]:
    """Return a record's tags for its late moves, each of which is a side and the seconds past its time limit."""
    if not late_moves:
        return {}
    overruns_by_side = [[overrun for mover, overrun in late_moves if mover == side] for side in range(2)]
    counts = " ".join(str(len(overruns)) for overruns in overruns_by_side)
    maxima = " ".join(f"{max(overruns, default=0):.3f}" for overruns in overruns_by_side)
    return dict(zip(LATE_MOVE_TAGS, (counts, maxima), strict=True))


def _count_half_points(record: Record, side: int) -> int:
    winner = record.outcome.winner if record.outcome else None
    return 1 if winner is None else 2 * (winner == record.sides[side])


class Standing(NamedTuple):
    """A player's results against all of its opponents together."""

    player: str
    wins: int
    draws: int
    losses: int
    forfeits: int
    strength: EloEstimate

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / max(self.games, 1)


@dataclass
class MatchResult:
    """The games and statistics of a match. Pairs are counted in the order of the schedule, not of completion.

    `score`, `pentanomial`, `elo`, `elo95`, `los`, `llr` and `accepted` describe the first of two players, and raise
    InputError if there are more. Use `pairings` and `standings` then.

    Attributes:
        game: The game that was played.
        players: The players' unique names.
        pairings: The results of each two players that meet.
        seed: The seed that reproduces the match.
        planned: The total number of games. A sequential test may stop earlier.
        records: The games that have been counted.
        forfeits: Those of `records` that a fault ended.
    """

    game: TwoPlayerGame
    players: Sequence[str]
    pairings: Sequence[Pairing]
    seed: int
    planned: int
    records: list[Record] = field(default_factory=list, repr=False)
    forfeits: list[Record] = field(default_factory=list, repr=False)

    def add_pair(self, pair: Sequence[Record]) -> None:
        """Count the next two games of the schedule."""
        self.pairings[len(self.records) // 2 % len(self.pairings)].add_pair(pair)
        self.records += pair
        self.forfeits += [record for record in pair if record.tags["Ending"] in FAULTS]

    @property
    def finished(self) -> bool:
        """Whether all planned games are counted, or the sequential test has ended."""
        return self.games >= self.planned or self.pairings[0].is_sprt_finished

    @property
    def games(self) -> int:
        """The number of games that are counted."""
        return len(self.records)

    @property
    def endings(self) -> Counter[str]:
        """The number of games with each kind of ending."""
        return sum((pairing.endings for pairing in self.pairings), Counter())

    @property
    def late_moves(self) -> Counter[str]:
        """How many moves of each player exceeded their time limit."""
        return sum((pairing.late_moves for pairing in self.pairings), Counter())

    @property
    def standings(self) -> list[Standing]:
        """Each player's totals, with the best score first."""
        forfeit_counts = Counter(map(get_forfeiting_player, self.forfeits))
        rows = []
        for player in self.players:
            totals = [0] * 8
            for pairing in self.pairings:
                if player in pairing.players:
                    step = 1 if player == pairing.players[0] else -1
                    counts = [*[pairing.wins, pairing.draws, pairing.losses][::step], *pairing.pentanomial[::step]]
                    totals = [total + count for total, count in zip(totals, counts, strict=True)]
            rows.append(
                Standing(player, totals[0], totals[1], totals[2], forfeit_counts[player], estimate_elo(totals[3:]))
            )
        return sorted(rows, key=lambda row: -row.score)

    @property
    def pairing(self) -> Pairing:
        """The only pairing of a two-player match. Raises InputError if there are more players."""
        if len(self.pairings) > 1:
            raise InputError(f"This match has {len(self.players)} players, not 2. See its `pairings` and `standings`.")
        return self.pairings[0]

    @property
    def pentanomial(self) -> list[int]:
        """The numbers of pairs that scored 0, 1/2, 1, 3/2 and 2, excluding repeated pairs."""
        return self.pairing.pentanomial

    @property
    def score(self) -> float | None:
        """The mean score for each game, or None before the first pair."""
        return self.pairing.score

    @property
    def elo(self) -> float | None:
        """The logistic Elo difference."""
        return self.pairing.elo_estimate.elo

    @property
    def elo95(self) -> float | None:
        """Half the width of the 95% interval of `elo`, or the distance to its one finite end."""
        return self.pairing.elo_estimate.elo95

    @property
    def los(self) -> float | None:
        """The likelihood of superiority."""
        return self.pairing.elo_estimate.los

    @property
    def llr(self) -> float | None:
        """The sequential test's log-likelihood ratio, or None without a test."""
        return self.pairing.llr

    @property
    def accepted(self) -> str | None:
        """The hypothesis that the sequential test has accepted: "H0", "H1" or None."""
        return self.pairing.accepted

    def group_forfeits(self) -> dict[tuple[str, str], list[Record]]:
        """Return the forfeited games by player and fault, with the largest group first."""
        groups: dict[tuple[str, str], list[Record]] = {}
        for record in self.forfeits:
            groups.setdefault((get_forfeiting_player(record), record.tags["Ending"]), []).append(record)
        return dict(sorted(groups.items(), key=lambda item: -len(item[1])))

    def as_json(self) -> list[dict[str, object]]:
        """Return one JSON object for each pairing."""
        return [{**pairing.as_json(), "seed": self.seed} for pairing in self.pairings]


def get_forfeiting_player(record: Record) -> str:
    """Return the name of the loser of a forfeited game."""
    return record.players[record.result == "1-0"]
