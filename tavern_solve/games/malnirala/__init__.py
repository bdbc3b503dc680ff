"""Malnirala."""
