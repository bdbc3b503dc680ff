"""Converts a grading suite, position or game that was pickled with release 0.2.0.

    python tools/upgrade_suite.py OLD.pickle NEW.pickle

A pickle names the modules of its classes, and those have moved. Convert only files that you trust, because loading a
pickle can run arbitrary code.
"""

import pickle
from pathlib import Path
from pkgutil import resolve_name

import click

# The path of each class or function under `tavern_solve`, in 0.2.0 and now.
MOVED_NAMES = {
    "arena.suite:Coverage": "arena.grading.suite:Coverage",
    "arena.suite:Question": "arena.grading.suite:Question",
    "arena.suite:Suite": "arena.grading.suite:Suite",
    "arena.truth:Odds": "tablebase.move_value:WinProbability",
    "games.ad_elta_stelpur:AdEltaStelpur": "games.ad_elta_stelpur.game:AdEltaStelpur",
    "games.ahnu_and_dhivu:AhnuAndDhivu": "games.ahnu_and_dhivu.game:AhnuAndDhivu",
    "games.board_game:Position": "core.board_game:Position",
    "games.feathers:Feathers": "games.feathers.game:Feathers",
    "games.game:_revive": "core.game:_unpickle_game",
    "games.halatafl:Halatafl": "games.halatafl.game:Halatafl",
    "games.hazard:Hazard": "games.hazard.game:Hazard",
    "games.malnirala:Malnirala": "games.malnirala.game:Malnirala",
    "games.merrils:Merrils": "games.mills.game:Merrils",
    "games.merrils:NineMensMorris": "games.mills.game:NineMensMorris",
    "games.race_game:RacePosition": "core.race_game:RacePosition",
}


class UpgradingUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if new_name := MOVED_NAMES.get(f"{module.removeprefix('tavern_solve.')}:{name}"):
            return resolve_name(f"tavern_solve.{new_name}")
        return super().find_class(module, name)


@click.command(help=__doc__)
@click.argument("old", type=click.File("rb"))
@click.argument("new", type=click.Path(path_type=Path))
def main(old, new):
    if new.exists():
        raise click.UsageError(f"{new} exists, and is not replaced. Name a new file.")
    try:
        value = UpgradingUnpickler(old).load()
    except (pickle.UnpicklingError, EOFError, ImportError, AttributeError) as error:
        raise click.UsageError(f"{old.name} is not a pickled suite, position or game of 0.2.0: {error}") from None
    new.write_bytes(pickle.dumps(value))


if __name__ == "__main__":
    main()
