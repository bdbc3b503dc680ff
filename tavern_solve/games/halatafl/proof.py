"""Builds, checks and surveys proofs that the geese win Halatafl."""

import hashlib
import json
import lzma
import os
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from tavern_solve._util.outputs import open_output
from tavern_solve._util.progress import Progress
from tavern_solve.errors import InputError, TavernError
from tavern_solve.games.halatafl.certificate import Certificate, find_certificate
from tavern_solve.tablebase import halatafl_checker
from tavern_solve.tablebase.depth.strategy import NotProvenError
from tavern_solve.tablebase.results import serialize_results

if TYPE_CHECKING:
    from tavern_solve.core.board_game import BoardGame

SURVEY_FORMAT = "tavern-solve halatafl survey"
SURVEY_VERSION = 1

_SURVEYED_OPTIONS = ("diagonals", "geese_diagonal", "multi_jump")


@dataclass(frozen=True)
class ProofCheck:
    """The result of checking a certificate. If `valid`, `winner` wins from the start under `rules` in `depth` plies.

    `depth` is an upper bound, and `positions` is the number of entries. For an invalid certificate, `reason` gives the
    cause and the other fields are None.
    """

    valid: bool
    winner: str | None = None
    depth: int | None = None
    positions: int | None = None
    rules: dict[str, Any] | None = None
    reason: str | None = None


def check_proof(file: str | os.PathLike[str]) -> ProofCheck:
    """Replay a certificate against every move of the fox, with the stand-alone checker.

    Args:
        file: The path of the certificate, which is plain text or compressed with xz.

    Returns:
        The result. An invalid certificate raises no exception.

    Raises:
        InputError: `file` cannot be read.
    """
    try:
        header, entry_count = halatafl_checker.check_certificate(Path(file).expanduser())
    except halatafl_checker.InvalidCertificateError as error:
        return ProofCheck(False, reason=str(error))
    except OSError as error:
        raise InputError(f"The certificate {file} cannot be read: {error.strerror}.") from None
    return ProofCheck(True, header["winner"], header["plies"], entry_count, header["rules"])


def build_proof(
    game: BoardGame,
    out: str | os.PathLike[str],
    *,
    quick: bool = False,
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress | None = None,
) -> ProofCheck:
    """Find a strategy for the geese, check its certificate and write it.

    Args:
        game: Halatafl, under any rules.
        out: The path of the certificate. An existing file is replaced only on success.
        quick: Whether to skip the last and largest search, which is needed only where the others fail.
        threads: The number of threads, or None for all cores.
        memory: The memory limit in bytes, or None for the available memory.
        progress: The receiver of progress reports.

    Returns:
        The checker's result for the new certificate.

    Raises:
        InputError: `game` is not Halatafl, or `out` cannot be written.
        NotProvenError: The search found no strategy. This is a MissingTableError.
        ResourceError: The search needs more than `memory`.
    """
    _require_halatafl(game)
    with open_output(out, "xz") as file:
        certificate = find_certificate(game, quick, threads, memory, progress or Progress())
        compressed = lzma.compress(_serialize_certificate(game, certificate), preset=2)
        result = _check_new_certificate(compressed)
        file.write(compressed)
    return result


def survey_proofs(
    game: BoardGame,
    out: str | os.PathLike[str],
    *,
    quick: bool = False,
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress | None = None,
) -> list[dict[str, Any]]:
    """Try each setting of diagonals, geese_diagonal and multi_jump, and write which are proven as JSON.

    Args:
        game: Halatafl, with none of those three options set.
        out: The path of the JSON file.
        quick: Whether to skip the last and largest search, which is needed only where the others fail.
        threads: The number of threads, or None for all cores.
        memory: The memory limit in bytes, or None for the available memory.
        progress: The receiver of progress reports.

    Returns:
        For each setting, its options and its result, as in the file.

    Raises:
        InputError: `game` is not Halatafl or sets a surveyed option, or `out` cannot be written.
        ResourceError: A search needs more than `memory`.
    """
    _require_halatafl(game)
    if fixed_options := [name for name in _SURVEYED_OPTIONS if name in game.house_rules]:
        raise InputError(f"The survey tries every value of {fixed_options[0]}. Leave that rule out.")
    progress = progress or Progress()
    settings = []
    with open_output(out, "json") as file:
        for values in product(*(halatafl_checker.OPTIONS[name] for name in _SURVEYED_OPTIONS)):
            setting: dict[str, Any] = dict(zip(_SURVEYED_OPTIONS, values, strict=True))
            variant = type(game)(**{**game.rules, **setting})
            progress.note(f"Trying {variant.cli_arguments}.")
            # The search allows no jump at all, so the certificate for single jumps is reused for multiple jumps.
            if not setting["multi_jump"]:
                try:
                    certificate = find_certificate(variant, quick, threads, memory, progress)
                except NotProvenError:
                    certificate = None
            contents = certificate and _serialize_certificate(variant, certificate)
            result = _check_new_certificate(contents) if contents else ProofCheck(False)
            setting["result"] = "proven" if result.valid else "not proven"
            setting |= {"winner": result.winner, "depth_at_most": result.depth, "positions": result.positions}
            settings.append(setting | {"sha256": contents and hashlib.sha256(contents).hexdigest()})
        command = f"tavern-solve proof survey {game.cli_arguments}{' --quick' * quick} --out {Path(out).name}"
        other_rules = {name: value for name, value in game.rules.items() if name not in _SURVEYED_OPTIONS}
        header = {"format": SURVEY_FORMAT, "version": SURVEY_VERSION, "rules": other_rules, "command": command}
        file.write(serialize_results(header | {"settings": settings}).encode())
    return settings


def _require_halatafl(game: BoardGame) -> None:
    if game.name != "halatafl":
        raise InputError(f"Only halatafl has a proof. For {game.name}, use `tavern-solve solve`.")


def _serialize_certificate(game: BoardGame, certificate: Certificate) -> bytes:
    header = {
        "format": halatafl_checker.FORMAT,
        "version": halatafl_checker.VERSION,
        "rules": dict(game.rules),
        "winner": "geese",
        "plies": certificate.plies,
        "command": f"tavern-solve proof build {game.cli_arguments} --out FILE",
    }
    return f"{json.dumps(header)}\n{certificate.body}".encode()


def _check_new_certificate(contents: bytes) -> ProofCheck:
    with TemporaryDirectory() as directory:
        file = Path(directory, "proof")
        file.write_bytes(contents)
        result = check_proof(file)
    if not result.valid:
        raise TavernError(f"The checker rejects the strategy that was found: {result.reason}. Please report this.")
    return result
