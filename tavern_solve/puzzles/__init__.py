"""Finding, checking and rating puzzles."""
