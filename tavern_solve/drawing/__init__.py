"""Laid-out graphs with pieces on them, as text or SVG. The package depends on no game."""
