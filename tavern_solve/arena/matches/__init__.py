"""Matches: scheduling, running and storing games, and their statistics."""
