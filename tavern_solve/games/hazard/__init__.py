"""Hazard."""
