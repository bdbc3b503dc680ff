"""Endgame tables: slices, their files, and building, probing and checking them."""
