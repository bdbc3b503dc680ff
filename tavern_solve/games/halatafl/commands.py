"""The `proof` commands."""

from dataclasses import asdict
from typing import Any

import click

from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.outputs import OutputFile
from tavern_solve.games.halatafl.proof import build_proof, check_proof, survey_proofs
from tavern_solve.games.halatafl.reports import format_proof_check, format_survey

_quick_option = click.option("--quick", is_flag=True, help="Skip the widest search, which needs 2 GB of memory.")


def _get_resource_options(context: CommandContext) -> dict[str, Any]:
    return {"threads": context.threads, "memory": context.memory_bytes, "progress": context.progress}


@click.group()
def proof() -> None:
    """Prove that the geese win Halatafl, or check such a proof.

    A proof is stored as a certificate: a file with the geese's winning move in each position that their strategy
    can reach.

    \b
    Example:
      tavern-solve proof build halatafl --out proof.xz
    """


@proof.command()
@add_shared_options("threads", "memory")
@click.option(
    "--out",
    type=OutputFile("xz"),
    metavar="FILE",
    required=True,
    help="The certificate to write, as xz-compressed text.",
)
@_quick_option
def build(context: CommandContext, out: str, quick: bool) -> None:
    """Find a winning strategy for the geese, and write it.

    The strategy is checked, and then written as a certificate that `proof check` accepts. If no strategy is found,
    the value of the game stays unknown. That does not prove a draw.

    \b
    Example:
      tavern-solve proof build halatafl --rule diagonals=all --out proof.xz
    """
    result = build_proof(context.board_game, out, quick=quick, **_get_resource_options(context))
    context.print_result(
        asdict(result) | {"depth_exact": False, "file": out}, lambda: f"{format_proof_check(result)}\nWrote {out}"
    )


@proof.command()
@add_shared_options(game=False)
@click.argument("file")
def check(context: CommandContext, file: str) -> int:
    """Verify a certificate against every move of the fox.

    FILE is a certificate from `proof build`. The exit status is 1 if it is not valid. The checker shares no code with
    the search or the move generator, and also runs as a stand-alone script: tavern_solve/tablebase/halatafl_checker.py.

    \b
    Example:
      tavern-solve proof check proof.xz
    """
    result = check_proof(file)
    context.print_result(asdict(result) | {"depth_exact": False, "file": file}, lambda: format_proof_check(result))
    return 0 if result.valid else 1


@proof.command()
@add_shared_options("threads", "memory")
@click.option("--out", type=OutputFile("json"), metavar="FILE", required=True, help="The JSON file to write.")
@_quick_option
def survey(context: CommandContext, out: str, quick: bool) -> None:
    """Search for a proof under each variant of the rules.

    It tries every combination of the rule options diagonals, geese_diagonal and multi_jump, and reports which are
    proven.

    \b
    Example:
      tavern-solve proof survey halatafl --quick --out survey.json
    """
    results = survey_proofs(context.board_game, out, quick=quick, **_get_resource_options(context))
    context.print_result(list(results), lambda: f"{format_survey(results)}\n\nWrote {out}")
