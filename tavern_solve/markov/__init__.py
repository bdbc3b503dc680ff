"""Solvers for absorbing Markov chains, independent of any game."""
