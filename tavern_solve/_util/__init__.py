"""Utilities that know no game: files, text, validation, threads and resource limits."""
