"""The output rule, for every file that a user names.

An output never replaces an input of the same command, a read-only file, or a file under a name that the user did not
give. A name with another format's extension is refused. An incomplete result never replaces an existing file.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, Literal

from tavern_solve._util.files import get_partial_target, is_read_only, open_atomic
from tavern_solve._util.lazy import mimetypes
from tavern_solve.errors import InputError

type StrPath = str | os.PathLike[str]
type Format = Literal["csv", "html", "json", "jsonl", "npy", "pgn", "svg", "txt", "xz"]

# The extensions that each format accepts, the usual one first.
_EXTENSIONS: dict[Format, tuple[str, ...]] = {
    "csv": (".csv", ".txt"),
    "html": (".html", ".htm"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson", ".txt"),
    "npy": (".npy",),
    "pgn": (".pgn", ".txt"),
    "svg": (".svg",),
    "txt": (".txt", ".log"),
    "xz": (".xz",),
}
# Formats that this program or its users' tools read. `mimetypes` adds the registered ones.
_OTHER_EXTENSIONS = {
    *(".tvt", ".partial", ".toml", ".ini", ".yaml", ".yml", ".epd", ".fen", ".py", ".ipynb"),
    *(".npz", ".pkl", ".pickle", ".pt", ".pth", ".onnx", ".safetensors", ".nnue", ".parquet", ".feather", ".arrow"),
    *(".db", ".sqlite", ".gz", ".bz2", ".zst", ".tgz", ".svgz", ".jar", ".lua", ".rb"),
}


def check_output(path: StrPath, *formats: Format, output_directories: Collection[Path] = ()) -> Path:
    """Return `path` with `~` expanded, after checking that a file in one of `formats` may be written there.

    `output_directories` are resolved paths that the caller creates before it writes `path`.

    Raises:
        InputError: `path` is a directory or read-only, its directory is missing or read-only, or it has the
            extension of another format.
    """
    target = Path(path).expanduser()
    if _is_stream(target):
        return target
    resolved = target.resolve()
    has_directory = resolved.parent.is_dir() or resolved.parent in output_directories
    if os.fspath(path).endswith(os.sep) or resolved.is_dir() or not has_directory:
        raise InputError(f"{path} cannot be written: name a file in a directory that exists.")
    _check_extension(target, str(path), formats)
    _check_extension(resolved, f"{path} is a link to {resolved}, which", formats)
    check_writable(target)
    return target


def check_writable(path: Path) -> None:
    """Raise InputError if `path` is a read-only file, or if its directory denies writing."""
    if is_read_only(path):
        raise InputError(f"{path} is read-only. Choose another name, or make the file writable.")
    # Mode bits are not consulted here: on some systems root's own home directory has mode 550.
    directory = next(filter(Path.exists, path.resolve().parents))
    if directory.is_dir() and not os.access(directory, os.W_OK):
        raise InputError(f"{path} cannot be written: the directory {directory} is read-only. Choose another one.")


def check_collisions(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Raise InputError if a path in `outputs` is the same file as another, or as a path in `inputs`."""
    paths: dict[object, StrPath] = {}
    for output in outputs:
        if _is_stream(path := Path(output).expanduser()):
            continue
        if (identity := _get_identity(path)) in paths:
            raise InputError(f"The outputs {paths[identity]} and {output} are the same file. Give each its own name.")
        paths[identity] = output
    if not paths:
        return
    for source in inputs:
        source_path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path raises for an unknown user)
        if not source_path.is_file():
            continue
        # Writing a file also deletes its abandoned partial files.
        for path in filter(None, [source_path, get_partial_target(source_path.resolve())]):
            if (identity := _get_identity(path)) in paths:
                raise InputError(f"The output {paths[identity]} would replace the input {source}. Choose another name.")


@contextmanager
def open_output(path: StrPath, format: Format) -> Iterator[BinaryIO]:
    """Check `path`, and open a file that replaces it only if the block exits without an exception."""
    target = check_output(path, format)
    with target.open("wb") if _is_stream(target) else open_atomic(target) as file:
        yield file


def write_output(path: StrPath, format: Format, text: str) -> None:
    """Check `path`, and atomically replace it with `text`."""
    with open_output(path, format) as file:
        file.write(text.encode())


def write_new_output(path: StrPath, format: Format, text: str, *, label: str = "") -> Path:
    """Write `text` without replacing a file, and return the path used. `reserve_output` explains `label`.

    This is for an incomplete result, and for a name that the user did not give.
    """
    with reserve_output(path, label=label) as target:
        write_output(target, format, text)
    return target


@contextmanager
def reserve_output(path: StrPath, *, label: str = "", exact: bool = False) -> Iterator[Path]:
    """Create an empty file under an unused name, and delete it on exit if it is still empty.

    The name is `path` if that is unused. Otherwise `label` and then -2, -3 and so on are appended to its stem, or,
    with `exact`, InputError is raised.
    """
    target = requested = Path(path).expanduser()
    if _is_stream(target) and not exact:
        yield target
        return
    for attempt in count(1 if label else 2):
        try:
            target.touch(exist_ok=False)
            break
        except FileExistsError:
            if exact:
                raise InputError(f"{path} exists, and is not replaced. Name a new file, or a directory.") from None
        except OSError as error:
            raise InputError(f"{target} cannot be written: {error.strerror}. Choose another path with --out.") from None
        target = requested.with_stem(requested.stem + label + (f"-{attempt}" if attempt > 1 else ""))
    try:
        yield target
    finally:
        if target.is_file() and not target.stat().st_size:
            target.unlink()


def _check_extension(path: Path, subject: str, formats: Collection[Format]) -> None:
    extension = path.suffix.lower()
    if any(extension in _EXTENSIONS[format] for format in formats) or not _is_format_extension(extension):
        return
    *others, last = (_EXTENSIONS[format][0] for format in formats)
    expected = f"{', '.join(others)} or {last}" if others else last
    remedy = " To get a PDF, print that file from a browser." if extension == ".pdf" and "html" in formats else ""
    raise InputError(f"{subject} has the extension of another format, {extension}. End the name in {expected}.{remedy}")


def _is_format_extension(extension: str) -> bool:
    """Return False for a suffix that names no file format, such as that of `report-v1.2` or `proof.bin`."""
    if extension in ("", ".bin"):
        return False
    if extension in _OTHER_EXTENSIONS or any(extension in extensions for extensions in _EXTENSIONS.values()):
        return True
    # A new MimeTypes instance has only Python's built-in tables, so the result is the same on every machine.
    return any(extension in table for table in mimetypes.MimeTypes().types_map)


def _is_stream(path: Path) -> bool:
    """Return True for a pipe or a device, which is written directly and not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _get_identity(path: Path) -> object:
    """Return a key that is equal for all names of one file, including links and files that do not exist yet."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return path.resolve()
