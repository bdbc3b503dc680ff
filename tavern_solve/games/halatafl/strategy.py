"""Probes Halatafl positions with all 18 geese in a certificate, which is stored with the tables of the same rules."""

import hashlib
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from tavern_solve._util.files import open_atomic
from tavern_solve._util.formatting import format_duration
from tavern_solve._util.lazy import np
from tavern_solve.core.board_game import Position
from tavern_solve.errors import DamagedTableError, MissingTableError
from tavern_solve.games.halatafl.board import POINTS, RANKS
from tavern_solve.games.halatafl.game import GEESE, MAX_GEESE, STATE
from tavern_solve.games.halatafl.partition import Material
from tavern_solve.games.halatafl.proof import build_proof, check_proof
from tavern_solve.tablebase import halatafl_checker
from tavern_solve.tablebase.depth.lookup import probe_position
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.depth.strategy import NotProvenError, Strategy
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.depth.strategy import ProbeCodes

FILE_NAME = "proof.xz"
RECEIPT_NAME = "proof.checked"

_MIRROR_POINTS = {point: image for rank in RANKS for point, image in zip(rank, rank[::-1], strict=True)}


class HalataflStrategy(Strategy):
    """The geese's winning strategy. A certificate is used only after the checker has accepted it.

    Checking takes too long to repeat for each probe, so a *receipt* file records the digest of the accepted file.
    """

    description = "the geese's proof"
    quick_build_seconds = 3  # to search all families but the largest, and check the result

    def __init__(self, loader: TableLoader[BoardPartition], build_seconds: float) -> None:
        super().__init__(loader, build_seconds)
        self._path = loader.store.path / FILE_NAME
        self._receipt_path = loader.store.path / RECEIPT_NAME
        self._entries_by_flock: dict[str, str] | None = None  # None until loaded
        self._is_checked = False
        self._has_quick_search_failed = False

    @property
    def is_built(self) -> bool:
        return self._entries_by_flock is not None or self._path.exists()

    def covers(self, position: Position) -> bool:
        state = self.game.get_packed_state(position)
        return STATE.unpack(state)[0].bit_count() == MAX_GEESE and not self.game.engine.get_termination(state)

    def build(self) -> None:
        if not self._path.exists():
            self._build_certificate(quick=False)
        elif not self._is_checked:
            self._check_certificate()

    def probe(self, position: Position) -> Verdict:
        if self.game.engine.get_termination(position.state):
            return probe_position(self.loader, position)
        if STATE.unpack(position.state)[2] == GEESE:
            bound = self._get_bound(position)
            return Verdict("win", bound, "proof", depth_exact=False) if bound else UNKNOWN
        max_bound = 0
        for _, reply in position.successors():
            if not (bound := self._get_bound(reply)):
                return UNKNOWN
            max_bound = max(max_bound, bound)
        return Verdict("loss", max_bound + 1, "proof", depth_exact=False)

    def probe_codes(self, records: NDArray[np.void], from_tables: ProbeCodes, bounds: bool) -> NDArray[np.uint16]:
        keys, codes = np.empty((2, len(records)), np.int64)
        if (invalid_index := self.loader.store.partition.index.locate_states(records, keys, codes)) >= 0:
            raise self.game.make_invalid_record_error(invalid_index)
        is_covered = keys >= Material(MAX_GEESE, 0).slice.key
        if not is_covered.any():
            return from_tables(records)
        if not bounds:
            raise MissingTableError(
                f"Record {is_covered.argmax()} of the batch has {MAX_GEESE} geese, so its depth can only be bounded. "
                "Pass bounds=True to accept upper bounds for such records."
            )
        codes[~is_covered] = from_tables(records[~is_covered])
        codes[is_covered] = [
            (self.require_verdict(position).depth or 0) + 1 for position in self.game.from_array(records[is_covered])
        ]
        return codes.astype(np.uint16)

    def _get_bound(self, position: Position) -> int | None:
        """Return the certificate's bound for `position`, which has the geese to move, or None if it has no entry."""
        entries_by_flock = self._entries_by_flock or self._load_certificate()
        flock = str(position)[:-2].replace("f", ".")
        fox = POINTS[STATE.unpack(position.state)[1]]
        for oriented_flock, point in (flock, fox), (halatafl_checker.mirror_flock(flock), _MIRROR_POINTS[fox]):
            if entry := re.search(rf"\b{point}:\S+:(\d+)", entries_by_flock.get(oriented_flock, "")):
                return int(entry[1])
        return None

    def _load_certificate(self) -> dict[str, str]:
        if not self._path.exists():
            self._build_if_quick()
        try:
            header, entries_by_flock = halatafl_checker.read_certificate(self._path)
        except halatafl_checker.InvalidCertificateError as error:
            raise self._make_damage_error(str(error)) from None
        if header["rules"] != dict(self.game.rules):
            raise self._make_damage_error("it was made under other rules")
        if not (self._is_checked or self._has_receipt()):
            self._check_certificate()
        self._entries_by_flock = entries_by_flock
        return entries_by_flock

    def _check_certificate(self) -> None:
        if reason := check_proof(self._path).reason:
            raise self._make_damage_error(reason)
        self._mark_as_checked()

    def _create_receipt(self) -> bytes:
        digest = hashlib.sha256(self._path.read_bytes()).hexdigest()
        return f"tavern-solve checked proof, version 1: sha256 {digest}\n".encode()

    def _has_receipt(self) -> bool:
        return self._receipt_path.exists() and self._receipt_path.read_bytes() == self._create_receipt()

    def _mark_as_checked(self) -> None:
        self._is_checked = True
        if self.loader.store.is_writable():  # without a receipt, the next process checks the certificate again
            with suppress(OSError), open_atomic(self._receipt_path) as file:
                file.write(self._create_receipt())

    def _make_damage_error(self, cause: str) -> DamagedTableError:
        return DamagedTableError(f"{self._path} cannot be used: {cause}. Delete it, and it will be built again.")

    def _build_certificate(self, quick: bool) -> None:
        loader = self.loader
        with loader.store.require_writable():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            build_proof(
                self.game,
                self._path,
                quick=quick,
                threads=loader.threads,
                memory=loader.memory,
                progress=loader.progress,
            )
        self._mark_as_checked()

    def _build_if_quick(self) -> None:
        command = self.loader.store.format_command("solve")
        if self.build_seconds < self.quick_build_seconds:
            raise MissingTableError(
                f"The proof has not been built. Run `{command}`: about {format_duration(self.quick_build_seconds)}."
            )
        if not self._has_quick_search_failed:
            self.loader.store.check_writable()
            self.loader.progress.note("The proof is missing, and quick to look for.")
            try:
                return self._build_certificate(quick=True)
            except NotProvenError:
                self._has_quick_search_failed = True
        raise NotProvenError(f"Not proven: a quick search found no win for the geese. `{command}` searches further.")
