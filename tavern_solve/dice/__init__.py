"""Generic code of the dice games: dice, bankrolls, ruin and simulation."""
