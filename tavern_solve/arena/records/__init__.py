"""Game records, and their PGN files."""
