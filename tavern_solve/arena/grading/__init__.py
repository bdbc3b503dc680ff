"""Grading of players and review of games against exact values."""
