"""Tic-tac-toe in pure Python, which test_registry.py registers as a game from outside the package."""
