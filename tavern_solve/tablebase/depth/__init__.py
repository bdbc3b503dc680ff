"""Tables of the board games, whose cells hold a value and its depth."""
