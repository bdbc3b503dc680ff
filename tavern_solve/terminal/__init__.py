"""Interactive play and progress display in a terminal."""
