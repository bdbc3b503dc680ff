"""The web explorer. The server renders each page from its URL, and the script only maps clicks to listed moves."""

from tavern_solve.explorer.server import Explorer, serve

__all__ = ["Explorer", "serve"]
