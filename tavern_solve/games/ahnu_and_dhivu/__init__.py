"""Ahnu and Dhivu."""
