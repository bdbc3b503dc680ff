"""Halatafl."""
