"""Tables of the races, whose cells hold a win probability."""
