"""Records the files that a match's players depend on, so that a resumed match can reject a changed player.

A report maps absolute paths to file states. It holds only types that `marshal` accepts, because a worker process
writes it to its crash log.
"""

import ast
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from xxhash import xxh3_64

import _tavern_ext
import tavern_solve
from tavern_solve._util.lazy import importlib_metadata

type FileState = tuple[str, float]  # a digest or one of the markers below, and the modification time
type FileReport = dict[str, FileState]
type FileSignature = tuple[int, int]  # size and modification time in nanoseconds

MISSING = "missing"  # the player tried to read a file that does not exist
WRITTEN = "written"  # Python code wrote the file before reading it
OUTPUT = "output"  # an engine wrote a file that its command or options name

SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".jar", ".rb", ".pl", ".lua")
# Native libraries open these formats without an audit event, so a string that names such a file counts as a read.
MODEL_SUFFIXES = (".onnx", ".safetensors", ".pt", ".pth", ".h5", ".hdf5", ".keras", ".tflite", ".gguf", ".nnue", ".ubj")

PACKAGE_DIRECTORY = f"{Path(tavern_solve.__file__).parent}{os.sep}"
_STDLIB_DIRECTORY = sysconfig.get_path("stdlib") + os.sep

_OWN_DIRECTORIES = (PACKAGE_DIRECTORY, f"{Path(_tavern_ext.__file__).parent}{os.sep}")
_INSTALLED_PACKAGE = re.compile(r"/(?:site|dist)-packages/([^./]*)")
_SYSTEM_PREFIXES = ("/proc/", "/sys/", "/dev/fd/", "/dev/std")
# The rules determine a table's contents, and a receipt only caches the check of a certificate.
_IGNORED_SUFFIXES = (".pyc", ".tvt", ".checked")
_INPUT_SUFFIXES = (*SCRIPT_SUFFIXES, *MODEL_SUFFIXES, ".bin", ".npy", ".npz", ".pkl", ".ini")
_WRITE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_AUDIT_EVENTS = frozenset({"open", "import", "os.rename", "ctypes.dlopen", "sqlite3.connect", "subprocess.Popen"})
_CHUNK_BYTES = 1 << 20


def read_chunks(path: str, byte_count: int = sys.maxsize) -> Iterator[bytes]:
    """Yield the first `byte_count` bytes of a file."""
    with Path(path).open("rb") as file:
        while chunk := file.read(min(byte_count, _CHUNK_BYTES)):
            byte_count -= len(chunk)
            yield chunk


def read_file_state(path: str, byte_count: int = sys.maxsize) -> FileState:
    """Hash the first `byte_count` bytes of a file. Anything but a readable regular file is MISSING."""
    with suppress(OSError):
        if _is_file(path):
            modification_time = Path(path).stat().st_mtime
            digest = xxh3_64()
            for chunk in read_chunks(path, byte_count):
                digest.update(chunk)
            return digest.hexdigest(), modification_time
    return MISSING, 0.0


def get_file_signature(path: str) -> FileSignature | None:
    """Return a value that changes when the file is written, or None if it is not a regular file."""
    with suppress(OSError):
        if _is_file(path):
            status = Path(path).stat()
            return status.st_size, status.st_mtime_ns
    return None


def find_program(command: Sequence[str]) -> str:
    return shutil.which(command[0]) or command[0]


def list_named_paths(words: Iterable[str]) -> list[str]:
    """Return each path that the arguments or option values could name, as in `FILE`, `--net=FILE` or `FILE:FILE`."""
    candidates = (part for word in words for part in (word, word.partition("=")[2], *re.split("[=:;,]", word)))
    paths = (_normalize_path(os.path.expanduser(candidate)) for candidate in candidates if candidate)  # noqa: PTH111
    return [path for path in dict.fromkeys(paths) if not path.startswith(_SYSTEM_PREFIXES)]


def may_be_output(path: str) -> bool:
    """Return False for programs, scripts and models, which are inputs even if they change during a match."""
    return not (path.endswith(_INPUT_SUFFIXES) or os.access(path, os.X_OK))


class TrackedFiles(NamedTuple):
    """The paths that a worker checks besides those that it sees players open."""

    stored_paths: Sequence[str]  # of the files that the games so far were played with
    input_paths: Sequence[str]
    named_paths: Sequence[str]  # by engines' commands and option values


@dataclass
class _NamedFile:
    """A file that code outside the audit hook's view may read or write, as it was before that code ran."""

    digest: str
    signature: FileSignature | None
    is_new: bool = True


class FileRecorder:
    """Collects the files that players read in this process. `on_report` receives each entry as soon as it is known."""

    def __init__(self, on_report: Callable[[FileReport], None]) -> None:
        self._on_report = on_report
        self._report: FileReport = {}
        self._accessed_paths: set[str] = set()
        self._missing_paths: set[str] = set()
        self._named_files: dict[str, _NamedFile] = {}
        self._unscanned_modules: list[str] = []

    def record_call[Result](self, function: Callable[[], Result]) -> Result:
        """Call a player's Python code, and record the files that any thread opens until it returns."""
        _install_audit_hook()
        _active_recorders.append(self)
        try:
            return function()
        finally:
            _active_recorders.remove(self)
            while self._unscanned_modules:
                self._scan_module(self._unscanned_modules.pop())

    def add_inputs(self, paths: Iterable[str]) -> None:
        """Record those of `paths` that exist as files that a player has read."""
        for path in filter(_is_file, paths):
            self._record_read(_normalize_path(path))

    def add_named_files(self, paths: Iterable[str]) -> None:
        """Record files that are inputs unless `detect_outputs` finds otherwise. Call it before they are opened."""
        for path in paths:
            if path not in self._named_files and path not in self._accessed_paths:
                self._accessed_paths.add(path)  # so that hashing it is not recorded as a read
                state = read_file_state(path)
                self._accessed_paths.remove(path)
                self._named_files[path] = _NamedFile(state[0], get_file_signature(path))
                if state[0] != MISSING:
                    self._add_entry(path, state)

    def detect_outputs(self, all_players_have_played: bool) -> None:
        """After a game, report the named files that are logs: created, appended to, or written in the first game.

        A file that is overwritten later, such as a checkpoint of a training run, remains an input.
        """
        for path, named_file in list(self._named_files.items()):
            signature = get_file_signature(path)
            if signature and signature != named_file.signature:
                del self._named_files[path]
                self._accessed_paths.add(path)
                if may_be_output(path) and (named_file.is_new or _is_extension_of(path, signature, named_file)):
                    self._add_entry(path, (OUTPUT, 0.0))
            named_file.is_new &= not all_players_have_played

    def take_report(self) -> FileReport:
        """Return the entries since the last call, except those of temporary files that no longer exist."""
        report = self._report
        self._report = {}
        temporary_paths = {path for path, (digest, _) in report.items() if digest != MISSING and not _is_file(path)}
        self._accessed_paths -= temporary_paths
        return {path: state for path, state in report.items() if path not in temporary_paths}

    def handle_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event, arguments:
            case "open", (str() | bytes() | os.PathLike() as path, _, flags):
                record = self._record_write if flags & _WRITE_FLAGS else self._record_read
                record(_normalize_path(path))
            case "os.rename", (_, destination, *_):
                self._record_write(_normalize_path(destination))
            case ("import", (_, str(path), *_)) | ("ctypes.dlopen", (str(path),)):
                self.add_inputs([path])
            case "sqlite3.connect", (str() | bytes() | os.PathLike() as path,):
                name = os.fsdecode(path)
                self.add_named_files(
                    [_normalize_path(unquote(urlsplit(name).path) if name.startswith("file:") else name)]
                )
            case "subprocess.Popen", (_, command, *_):
                words = [os.fsdecode(word) for word in command]
                paths = list_named_paths([find_program(words), *words[1:]])
                self.add_named_files(path for path in paths if path != sys.executable and _is_tracked(path))

    def _record_read(self, path: str) -> None:
        if path.endswith(".pyc"):  # a valid bytecode cache is opened instead of the source file
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
        if path in self._accessed_paths or not _is_tracked(path):
            return
        self._accessed_paths.add(path)  # first, because hashing the file raises another audit event
        state = read_file_state(path)
        if state[0] != MISSING:
            self._add_entry(path, state)
            if path.endswith(".py") and not _INSTALLED_PACKAGE.search(path):
                self._unscanned_modules.append(path)
        elif not os.path.lexists(path):  # the player may yet create it
            self._accessed_paths.remove(path)
            if path not in self._missing_paths:
                self._missing_paths.add(path)
                self._add_entry(path, state)

    def _record_write(self, path: str) -> None:
        if path not in self._accessed_paths and _is_tracked(path):
            self._accessed_paths.add(path)
            self._add_entry(path, (WRITTEN, 0.0))

    def _add_entry(self, path: str, state: FileState) -> None:
        self._report[path] = state
        self._on_report({path: state})

    def _scan_module(self, path: str) -> None:
        """Record what raises no audit event: imports of modules that are already loaded, and model files."""
        directory = Path(path).parent
        try:
            tree = ast.parse(Path(path).read_bytes())
        except OSError, SyntaxError, ValueError, RecursionError:
            return
        for node in ast.walk(tree):
            match node:
                case ast.Import(names):
                    self.add_inputs(list_module_files(alias.name for alias in names))
                case ast.ImportFrom(str(module), names, 0):
                    self.add_inputs(list_module_files([module, *(f"{module}.{alias.name}" for alias in names)]))
                case ast.ImportFrom(module, names, int(level)):
                    base = directory.joinpath(*[os.pardir] * (level - 1), *(module or "").split("."))
                    stems = [base, *(base / alias.name for alias in names)]
                    self.add_inputs(f"{stem}{suffix}" for stem in stems for suffix in (".py", "/__init__.py"))
                case ast.Constant(str(text)) if text.endswith(MODEL_SUFFIXES):
                    self.add_inputs([text, str(directory / text)])


def list_module_files(module_names: Iterable[str]) -> list[str]:
    """Return the files of those modules that are loaded, except the script that runs the match."""
    paths = (getattr(sys.modules.get(name), "__file__", None) for name in module_names if name != "__main__")
    return [path for path in paths if isinstance(path, str)]


def _is_extension_of(path: str, signature: FileSignature, original: _NamedFile) -> bool:
    """Return whether the file was created, or had data appended to it, since `original` was recorded."""
    if original.signature is None:
        return True
    original_size = original.signature[0]
    return signature[0] > original_size and read_file_state(path, original_size)[0] == original.digest


def _is_file(path: str) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (most candidates are plain strings, and Path is slower)


def _normalize_path(path: str | bytes | os.PathLike[Any]) -> str:
    """Make `path` absolute. Symbolic links are kept, so that a link with a new target counts as a change."""
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100


def _is_tracked(path: str) -> bool:
    """Return False for system files, bytecode caches, and the files of Python, tavern-solve and its requirements."""
    if path.startswith((*_SYSTEM_PREFIXES, *_OWN_DIRECTORIES)) or path.endswith(_IGNORED_SUFFIXES):
        return False
    if "/__pycache__/" in path or ".pyc." in path or ".dist-info/" in path:
        return False
    if installed_package := _INSTALLED_PACKAGE.search(path):
        return installed_package[1] not in _get_requirement_names()
    return not path.startswith(_STDLIB_DIRECTORY)


@cache
def _get_requirement_names() -> frozenset[str]:
    """Return the import names of the libraries that an upgrade of tavern-solve may upgrade too."""
    try:
        requirements = importlib_metadata.requires("tavern-solve") or []
    except importlib_metadata.PackageNotFoundError:  # a source tree that is not installed
        requirements = []
    return frozenset(re.split(r"[^\w-]", text)[0].replace("-", "_") for text in requirements if "extra ==" not in text)


_active_recorders: list[FileRecorder] = []


@cache
def _install_audit_hook() -> None:
    """Install the hook once for the process, since an audit hook cannot be removed."""
    _get_requirement_names()  # reads files, so it must not first run inside the hook

    def handle_event(event: str, arguments: tuple[Any, ...]) -> None:
        # Tracebacks and warnings read source files through `tokenize`, which is not a use of them.
        if event in _AUDIT_EVENTS and _active_recorders and sys._getframemodulename(1) != "tokenize":
            for recorder in tuple(_active_recorders):
                recorder.handle_event(event, arguments)

    sys.addaudithook(handle_event)
