"""The order of a match's games, and which of them have been played."""

import sys
from collections.abc import Iterator, Sequence

from xxhash import xxh3_64_hexdigest

from tavern_solve._util.text import format_value
from tavern_solve.arena.matches.game_runner import GameResult, ScheduledGame, Task
from tavern_solve.arena.matches.journal import Journal
from tavern_solve.arena.matches.scoreboard import LATE_MOVE_TAGS, MatchResult, format_late_move_tags
from tavern_solve.arena.records.record import Record
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import InputError


class Schedule:
    """Indexes the games round by round. In a round, each pairing plays one opening from both sides."""

    def __init__(
        self, result: MatchResult, pairings: Sequence[tuple[int, int]], openings: Iterator[TwoPlayerPosition]
    ) -> None:
        self._result = result
        # For each game of a round, the index of each side's player.
        self._player_indices = [order for first, second in pairings for order in ((first, second), (second, first))]
        self._opening_iterator = openings
        self._openings = [next(openings)]
        self._uncounted_records: dict[int, Record] = {}  # of games that ended before an earlier game

    @property
    def completed_game_count(self) -> int:
        return self._result.games + len(self._uncounted_records)

    def generate_tasks(self, task_size: int) -> Iterator[Task]:
        """Yield the unplayed games. A task covers a fixed index range, so batches do not depend on the workers."""
        game_count = self._result.planned
        for start in range(0, game_count, task_size):
            indices = range(max(start, self._result.games), min(start + task_size, game_count))
            if task := [self._schedule_game(index) for index in indices if index not in self._uncounted_records]:
                yield task

    def create_record(self, game_result: GameResult) -> Record:
        scheduled_game = self._schedule_game(game_result.game_index)
        tags = {
            "Number": str(scheduled_game.game_index + 1),
            "Round": str(scheduled_game.round_index + 1),
            "Ending": game_result.ending,
            **format_late_move_tags(game_result.late_moves),
        }
        start, players = self._get_opening_and_players(scheduled_game)
        record = Record(start, tuple(map(sys.intern, game_result.moves)), players, game_result.outcome, tags)
        tags["Checksum"] = self._compute_checksum(record)
        return record

    def add_record(self, game_index: int, record: Record) -> bool:
        """Add a game, and count each pair that is now next in order. Return whether the result has changed."""
        result = self._result
        records = self._uncounted_records
        previous_game_count = result.games
        records[game_index] = record
        while result.games in records and result.games + 1 in records and not result.finished:
            result.add_pair([records.pop(result.games), records.pop(result.games + 1)])
        return result.games > previous_game_count

    def resume_match(self, journal: Journal, identity: dict[str, object]) -> None:
        """Validate and add the games that `journal` holds."""
        records: dict[int, Record] = {}
        for record in journal.resume_match(identity):
            number_tag = record.tags.get("Number", "")
            if record.tags.get("Checksum") != self._compute_checksum(record) or record.game != self._result.game:
                raise journal.create_damage_error(
                    f"Game {format_value(number_tag)} does not match its checksum for seed {self._result.seed}."
                )
            if records.setdefault(int(number_tag) - 1, record) != record:
                raise journal.create_damage_error(f"Two games have the Number {number_tag}.")
        for game_index, record in records.items():
            if game_index >= self._result.planned:
                continue
            if (record.start, record.players) != self._get_opening_and_players(self._schedule_game(game_index)):
                raise InputError(
                    f"The match in {journal.directory} cannot be resumed: its game {game_index + 1} has another "
                    "opening, or other players.\nGive the same openings and tables again, or another output directory."
                )
            self.add_record(game_index, record)

    def _compute_checksum(self, record: Record) -> str:
        """Hash a record's content, since damage can leave a legal game. The layout of its text does not matter."""
        tags = [record.tags.get(name, "") for name in ("Number", "Round", "Ending")]
        # If the rules ended the game, a later release may word the reason differently.
        reason = record.outcome.reason if record.outcome and tags[-1] != "rules" else ""
        fields = [str(self._result.seed), *tags, *record.players, str(record.start), record.result, reason]
        fields += [record.tags[name] for name in LATE_MOVE_TAGS if name in record.tags]
        return xxh3_64_hexdigest("\n".join([*fields, *record.moves]).encode())[:8]

    def _schedule_game(self, game_index: int) -> ScheduledGame:
        round_index, index_in_round = divmod(game_index, len(self._player_indices))
        while len(self._openings) <= round_index:
            self._openings.append(next(self._opening_iterator))
        opening = self._openings[round_index]
        return ScheduledGame(game_index, round_index, self._player_indices[index_in_round], opening.state)

    def _get_opening_and_players(self, scheduled_game: ScheduledGame) -> tuple[TwoPlayerPosition, tuple[str, str]]:
        first, second = scheduled_game.player_indices
        return self._openings[scheduled_game.round_index], (self._result.players[first], self._result.players[second])
