"""The player interface, and the built-in players."""
