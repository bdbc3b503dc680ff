"""A match's output directory: its identity in match.json, and its finished games in games.pgn."""

import io
import json
import math
import operator
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from tavern_solve._util.files import open_atomic, sync_directory, sync_file
from tavern_solve._util.lazy import platformdirs
from tavern_solve._util.locks import acquire_lock
from tavern_solve._util.outputs import StrPath, check_collisions, check_writable
from tavern_solve.arena.records.record import Record, read_records
from tavern_solve.arena.records.sources import GAMES_FILE
from tavern_solve.errors import InputError, TavernError

VERSION = 2
IDENTITY_FILE = "match.json"

_START_OF_GAME = b"[Version"
_END_OF_GAME = re.compile(rb"\s(?:1-0|0-1|1/2-1/2)[ \t]*\r?\n")
_SYNC_INTERVAL = 1


@contextmanager
def create_match_directory(game_name: str) -> Iterator[Path]:
    """Yield a new path in the user's data directory. It is removed afterwards unless it holds a game."""
    name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{game_name}-{secrets.token_hex(3)}"
    directory = platformdirs.user_data_path("tavern-solve", appauthor=False) / "matches" / name
    try:
        yield directory
    finally:
        if not _has_games(directory):
            shutil.rmtree(directory, ignore_errors=True)


def _has_games(directory: Path) -> bool:
    return (directory / GAMES_FILE).exists() and (directory / GAMES_FILE).stat().st_size > 0


class Journal:
    """Reads and appends to a match's directory, and holds its lock until it is closed.

    Attributes:
        stored_identity: The settings of the match in the directory, or None if it has no games.
        file_digests: The files that its players depend on, as seen from `working_directory`. Version 1 has none.
    """

    def __init__(self, directory: StrPath, input_paths: Iterable[StrPath] = ()) -> None:
        """Raises InputError if the match's files in `directory` are read-only, or are among `input_paths`."""
        self.directory = Path(directory).expanduser()
        if self.directory.exists() and not self.directory.is_dir():
            raise InputError(f"{directory} is not a directory, so it cannot hold a match.")
        paths = [self.directory / GAMES_FILE, self.directory / IDENTITY_FILE]
        for path in paths:
            check_writable(path)
        check_collisions(paths, input_paths)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._games_path = self.directory / GAMES_FILE
        self._last_sync_time = 0.0
        self._games_file: io.BufferedWriter | None = None
        self.version = VERSION
        self.file_digests: dict[str, str] = {}
        self.working_directory = os.fspath(Path.cwd())
        self.last_game_time = math.inf  # when a game was last stored, if the players' files were recorded then
        self._identity: Mapping[str, object] = {}
        with ExitStack() as resources:
            try:
                resources.enter_context(acquire_lock(self.directory / ".lock", timeout=0))
            except Timeout as error:
                raise InputError(
                    f"Another match is running in {directory}, and holds {error.lock_file}. "
                    "Wait, or give another output directory."
                ) from None
            self.stored_identity = self._read_identity()
            self._resources = resources.pop_all()

    def _read_identity(self) -> dict[str, Any] | None:
        path = self.directory / IDENTITY_FILE
        if not _has_games(self.directory):
            if not path.exists() or b'"tavern_solve_match"' in path.read_bytes():
                return None  # no game has been played, so any settings are accepted
        elif not path.exists():
            raise InputError(f"{self._games_path} exists without its {IDENTITY_FILE}. Give another output directory.")
        try:
            identity = dict(json.loads(path.read_text("utf-8-sig")))
            version = identity.pop("tavern_solve_match")
            operator.index(identity["seed"])  # raises TypeError unless it is an integer
            if version == VERSION:
                self.working_directory = os.fspath(identity.pop("working_directory"))
                self.file_digests = dict(identity.pop("files"))
                if not all(isinstance(text, str) for item in self.file_digests.items() for text in item):
                    raise TypeError
                self.last_game_time = self._games_path.stat().st_mtime if _has_games(self.directory) else math.inf
        except ValueError, TypeError, KeyError, RecursionError:
            raise TavernError(
                f"{path} is damaged, or does not describe a match. Give another output directory."
            ) from None
        if version not in (1, VERSION):
            raise InputError(f"{path} has version {version}, and this program reads 1 and {VERSION}. Upgrade it.")
        self.version = version
        return identity

    def resume_match(self, identity: Mapping[str, object]) -> list[Record]:
        """Open the games file for appending, and return its games. Raises InputError if `identity` has changed."""
        self._identity = identity = json.loads(json.dumps(identity))
        if self.stored_identity is None:
            self.save_file_digests({})
        else:
            for name, value in identity.items():
                if (stored_value := self.stored_identity.get(name)) != value:
                    raise InputError(
                        f"The match in {self.directory} cannot be resumed with other {name}: "
                        f"it had {json.dumps(stored_value)}, and this has {json.dumps(value)}.\n"
                        "Give the same value again, or another output directory."
                    )
        data = self._games_path.read_bytes() if self._games_path.exists() else b""
        complete_size = max((result.end() for result in _END_OF_GAME.finditer(data)), default=0)
        try:
            text = io.TextIOWrapper(io.BytesIO(data[:complete_size]), encoding="utf-8-sig")
            records = read_records(text) if complete_size else []
        except InputError as error:
            raise self.create_damage_error(str(error)) from None
        tail = data[complete_size:].strip(b"\0 \t\r\n")  # a power failure may leave zeros
        if tail.count(_START_OF_GAME) > 1 or not _START_OF_GAME.startswith(tail[: len(_START_OF_GAME)]):
            line_number = data.count(b"\n", 0, complete_size) + 1
            raise self.create_damage_error(
                f"From line {line_number:,} on, it does not hold UTF-8 games that end in a result."
            )
        self._games_file = self._resources.enter_context(self._games_path.open("ab"))
        sync_directory(self.directory)
        sync_directory(self.directory.resolve().parent)  # `directory` itself may be new
        if data[complete_size:] != b"\n":  # a truncated game is played again
            self._games_file.truncate(complete_size)
            self._games_file.write(b"\n" if complete_size else b"")
        return records

    def save_file_digests(self, file_digests: Mapping[str, str]) -> None:
        """Rewrite the identity file in the current version, with `file_digests`. Call `resume_match` first."""
        self.version = VERSION
        self.file_digests = dict(sorted(file_digests.items()))
        self.working_directory = os.fspath(Path.cwd())
        files = {"working_directory": self.working_directory, "files": self.file_digests}
        with open_atomic(self.directory / IDENTITY_FILE) as file:
            file.write(
                json.dumps({"tavern_solve_match": VERSION, **self._identity, **files}, indent=1).encode() + b"\n"
            )

    def create_damage_error(self, cause: str) -> TavernError:
        return TavernError(f"{self._games_path} is damaged. {cause}\nDelete that part, and its games are replayed.")

    def append_record(self, record: Record) -> None:
        """Write a game so that it survives a kill. The file is synced to disk at most once a second."""
        assert self._games_file
        if self.version != VERSION:
            self.save_file_digests(self.file_digests)
        self._games_file.write(str(record).encode())
        self._games_file.flush()
        if time.monotonic() - self._last_sync_time > _SYNC_INTERVAL:
            sync_file(self._games_file.fileno())
            self._last_sync_time = time.monotonic()

    def close(self) -> None:
        with self._resources:
            if self._games_file:
                self._games_file.flush()
                sync_file(self._games_file.fileno())
