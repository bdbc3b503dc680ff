"""Feathers."""
