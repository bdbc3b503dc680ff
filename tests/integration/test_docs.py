"""The examples in the README, docs/ and --help run, and print the output that they show.

A page's blocks run in order, in one directory. `console` and `>>>` blocks must print what they show, with `...` for
anything. An `sh` block runs up to the first line that NOT_RUN matches, and from there it is only parsed. A block is
saved as a file if its first line is `# NAME`, or if the paragraph before it names a .toml or .py file.
"""

import doctest
import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import tavern_solve
from tavern_solve import load_game
from tavern_solve.arena.players.specs import parse_spec
from tavern_solve.cli import program
from tavern_solve.cli.common import CommandContext
from tests.helpers.support import PROGRAM, ROOT

PAGES = [ROOT / "README.md", ROOT / "tables/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```", re.M | re.S)
NOT_RUN = re.compile(
    r"""\#\ (takes|needs)\b
    | ^(?!.*tavern[-_]solve) | \.venv | \bpip\b | benchmarks/  # not this program
    | tavern-solve\ serve | --scheduler | engine:\./ | /usr/games  # runs until stopped, or needs a peer
    | tavern-solve\ solve\ [\w-]+$ | \ --all\b | \ --up-to\ [5-9] | proof\ survey | simulations=100  # takes minutes
    | --sprt
    """,
    re.X,
)
# Examples in --help that take many seconds, and whose commands the pages run on something smaller or run already.
SLOW_HELP = re.compile(r"--games 200|--time 5|--nodes 1000000|search:depth=6|proof build")
# The input files that the examples in --help need: their text, or the command that creates them.
INPUT_FILE_TEXTS = {
    "positions.txt": ".../.../.../........./........./ggggggggg/ggg/ggg/ggg f\n",
    "my_bot.py": "def choose(position):\n    return position.legal_moves()[0]\n",
}
INPUT_FILE_COMMANDS = {
    "game.pgn": "printf 'd2\\nd6\\n' | tavern-solve play merrils human --out game.pgn",
    "proof.xz": "cp tables/halatafl-proof.xz proof.xz",
    "puzzles.csv": "tavern-solve puzzles make merrils --count 1 --depth 3 --seed 1 --out puzzles.csv",
}


def list_commands(group=program, prefix=""):
    """Return every command and group, by its full name."""
    commands = {}
    for name, command in group.commands.items():
        commands[prefix + name] = command
        commands |= list_commands(command, f"{prefix}{name} ") if isinstance(command, click.Group) else {}
    return commands


def needs_missing_extra(example):
    patterns_by_module = {"pyspiel": "openspiel|open_spiel|pyspiel", "pettingzoo": "pettingzoo"}
    return any(
        re.search(pattern, example) and not importlib.util.find_spec(module)
        for module, pattern in patterns_by_module.items()
    )


def split_shell_words(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def validate_command_line(line):
    """Check a command line without running it: the project's files, the options, the game, its rules and players."""
    words = split_shell_words(line)
    for word in words:
        assert not re.fullmatch(r"(benchmarks|tools|examples|tests)/\S+\.py", word) or (ROOT / word).is_file(), line
    for invocation in re.finditer(r"(?:^|\0)(?:[^\0]*/bin/)?tavern-solve\0(.*?)(?=\0[|&;<>]|$)", "\0".join(words)):
        command = program
        arguments = invocation[1].split("\0")
        while isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        with command.make_context(command.name, arguments) as context:
            parameters = context.params
            command_context = CommandContext(
                **{name: parameters[name] for name in CommandContext.__dataclass_fields__ if name in parameters}
            )
            if command_context.game_name and command.name != "review" and command_context.game_name != "GAME":
                game = command_context.any_game
                if command_context.position_text or command_context.moves:
                    game.position(command_context.position_text, command_context.moves or "")
            for player in parameters["players"] if command.name in ("match", "grade") else ():
                parse_spec(player)


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """Provide a function that runs a command line in a copy of the repository's data, and returns its output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("examples", "tables"):
        shutil.copytree(ROOT / name, name)
    Path("tavern_solve").symlink_to(ROOT / "tavern_solve")

    def run_in_bash(line):
        function_definition = f'tavern_solve() {{ {shlex.join(PROGRAM)} "$@"; }}; '
        line = re.sub(r"(^|[|&;(] ?)tavern-solve ", r"\1tavern_solve ", line)
        result = subprocess.run(
            ["bash", "-c", function_definition + line], input="", capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        return result.stdout

    def run_line(line):
        input_command, _, last = line.rpartition(" | ")
        first, *arguments = words = split_shell_words(last)
        if first != "tavern-solve" or "$" in last or any(set(word) <= set("();<>|&") for word in words):
            return run_in_bash(line)
        result = cli(
            *arguments, stdin=run_in_bash(input_command).encode() if input_command else b""
        )  # a new process is slower
        assert result.status == 0, f"{line}\n{result.err}"
        return result.out

    return run_line


def run_script(script, shell):
    is_running = True
    for line in filter(split_shell_words, script.replace("\\\n", "").splitlines()):
        is_running = is_running and not NOT_RUN.search(line.strip()) and not needs_missing_extra(line)
        (shell if is_running else validate_command_line)(line.strip())


def run_console(block, shell):
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.replace("\\\n", ""), re.M)
    assert examples, block
    for line, expected in examples:
        actual = shell(line)
        assert not expected or doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), (
            f"{line}\n{actual}"
        )


def run_python(block, namespace, page):
    if ">>> " not in block:
        exec(compile(block, page.name, "exec"), namespace)
        return
    report = []
    examples = doctest.DocTestParser().get_doctest(block, namespace, page.name, str(page), 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    failed, attempted = runner.run(examples, out=report.append, clear_globs=False)
    assert attempted > failed == 0, "".join(report)
    namespace |= examples.globs


def get_block_file_name(language, block, before):
    file_names = re.findall(r"\A# ([\w/-]+\.\w+)\n", block)
    if suffix := {"toml": "toml", "python": "py"}.get(language):
        file_names = file_names or re.findall(rf"`([\w/-]+\.{suffix})`", before.rstrip().rpartition("\n\n")[2])
    return file_names[-1] if file_names and ">>> " not in block else None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page_examples(page, shell):
    text = page.read_text("utf-8")
    namespace = {"__name__": "example"}
    skipped_count = 0
    for fence in FENCE.finditer(text):
        language, block = fence.groups()
        if name := get_block_file_name(language, block, text[: fence.start()]):
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(block, "utf-8")
        if language in ("console", "python") and needs_missing_extra(page.name + block):
            skipped_count += 1
        elif language == "console":
            run_console(block, shell)
        elif language == "sh":
            run_script(block, shell)
        elif language == "python":
            run_python(block, namespace, page)
        elif language == "toml":
            Path("example.toml").write_text(block, "utf-8")
            assert load_game("example.toml").house_rules
    for inline_command in re.findall(r"`(tavern-solve [^`A-Z]+)`", FENCE.sub("", text)):
        assert any(f"{inline_command} ".startswith(f"tavern-solve {name} ") for name in [*list_commands(), "--help"]), (
            inline_command
        )
    if skipped_count:
        pytest.skip(f"{skipped_count} blocks need an extra, and the others passed")


@pytest.mark.parametrize("name", ["", *list_commands()])
def test_help_examples(name, shell, monkeypatch):
    examples = re.search(r"Examples?:\n(.*)", list_commands().get(name, program).help, re.S)[1]
    assert "tavern-solve" in examples
    for file, text in INPUT_FILE_TEXTS.items():
        Path(file).write_text(text)
    for file, command in INPUT_FILE_COMMANDS.items():
        if re.search(rf"(?<!--out) {file}", examples):
            shell(command)
    if name in ("tables remove", "tables verify"):  # they act on whatever has been built
        monkeypatch.setenv("TAVERN_SOLVE_TABLES", "own")
        shell("tavern-solve tables build merrils 4v3")
    for line in examples.replace("\\\n", "").splitlines():
        run_script(line + "  # takes seconds" * bool(SLOW_HELP.search(line)), shell)


@pytest.mark.parametrize(
    "line",
    [
        "tavern-solve serve --prot 0",
        "tavern-solve tables make merrils --all",
        "cd run && .venv/bin/tavern-solve solve merrils --rule peices=4",
        "tavern-solve probe merrils --moves 'd2 d2' | head",
        "tavern-solve match merrils search:deep=1 random",
        "python benchmarks/none.py",
    ],
)
def test_validation_rejects_invalid_example(line):
    with pytest.raises((click.UsageError, tavern_solve.InputError, KeyError, AssertionError)):
        validate_command_line(line)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_link_targets_exist():
    broken_links = []
    for page in PAGES:
        prose = re.sub("`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{page.name}: {file}#{anchor}")
    assert not broken_links


def test_every_command_is_in_the_manual():
    documented_names = re.findall(r"^\| `([^`]+)`", (ROOT / "docs/reference/commands.md").read_text("utf-8"), re.M)
    leaf_commands = [name for name, command in list_commands().items() if not isinstance(command, click.Group)]
    assert [
        name for name in leaf_commands if not any(f"{row} ".startswith(f"{name} ") for row in documented_names)
    ] == []


def test_every_public_name_is_in_the_manual():
    documented_names = re.findall(r"`(\w+)[`(]", (ROOT / "docs/reference/python.md").read_text("utf-8"))
    assert set(tavern_solve.__all__) - set(documented_names) == set()
