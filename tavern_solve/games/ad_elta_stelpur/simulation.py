"""The `simulate` component of Ad Elta Stelpur."""

from tavern_solve.dice.race_simulation import RaceSimulator


class AdEltaStelpurSimulator(RaceSimulator):
    """Plays the table's best move for both sides."""
