"""Times every command and its API call, for every game that it serves, on a small input and on a large one.

    python benchmarks/everything.py [--only WORDS]...

A large input is ten times the usual size or more. Each figure is one run of a fresh process, with its peak memory. The
API's seconds are those of the call, with whatever it imports. The inputs are drawn from --seed.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from everything_jobs import JOBS, Case, delete_outputs
from timing import PROGRAM, report, report_machine, run_command


def list_command_names(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from list_command_names(command, f"{name} ") if isinstance(command, click.Group) else [prefix + name]


def check_command_coverage():
    from tavern_solve.cli import program  # noqa: PLC0415 (the timed child processes must not import it)

    missing = [
        name for name in list_command_names(program) if not any(f"{job.line} ".startswith(f"{name} ") for job in JOBS)
    ]
    if missing:
        sys.exit(f"No job times {', '.join(missing)}.")


def time_call(job_index, game, size, directory, seed, prepare):
    """Time one API call. This runs in a child process."""
    job = JOBS[job_index]
    started = time.perf_counter()
    (job.prepare if prepare else job.call)(Case(game, size, Path(directory), seed))
    print(time.perf_counter() - started)


def time_job(job_index, game, size, directory, seed):
    job = JOBS[job_index]
    case = Case(game, size, directory, seed)
    child = [sys.executable, __file__, "--seed", seed, "--case", job_index, game, size, directory]

    def prepare():
        """Prepare in another process, since a child's peak memory starts from its parent's."""
        delete_outputs(case) if job.prepare is delete_outputs else run_command([*child, "--prepare"])

    prepare()
    command = (
        job.measure(case)
        if job.measure
        else run_command([*PROGRAM, *case.expand_arguments(job.line)], case.read_file("stdin"))
    )
    prepare()
    call = run_command(child)
    seconds = float(call.output.splitlines()[-1])
    print(
        f"{job.name:<22} {game:<17} {size:>10} {command.wall:>8.2f} {command.peak_bytes / 1e6:>7.0f}"
        f" {seconds:>8.2f} {call.peak_bytes / 1e6:>7.0f}",
        flush=True,
    )


@click.command(help=__doc__)
@click.option("--only", multiple=True, help="The jobs whose name and game hold these words, such as 'grade merrils'.")
@click.option("--seed", default=1)
@click.option("--case", type=(int, str, str, str), hidden=True)
@click.option("--prepare", is_flag=True, hidden=True)
@click.option("--check-coverage", is_flag=True, hidden=True)
def main(only, seed, case, prepare, check_coverage):
    if case:
        return time_call(*case, seed, prepare)
    if check_coverage:
        return check_command_coverage()
    # The check imports every command, and a child's peak memory starts from its parent's.
    run_command([sys.executable, __file__, "--check-coverage"])
    report_machine()
    seconds = sorted(run_command([*PROGRAM, "--help"]).wall for _ in range(9))[4]
    report("--help, the median of nine", f"{seconds:.3f} s")
    print(f"{'job':<22} {'game':<17} {'size':>10} {'CLI, s':>8} {'MB':>7} {'API, s':>8} {'MB':>7}")
    with TemporaryDirectory() as directory:
        for job_index, job in enumerate(JOBS):
            for game, sizes in job.sizes.items():
                if not only or any(set(keywords.split()) <= {*job.name.split(), game} for keywords in only):
                    for size in sizes:
                        time_job(job_index, game, str(size), Path(directory), seed)
    return None


if __name__ == "__main__":
    main()
