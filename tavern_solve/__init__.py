"""Exact solutions of tavern games. Start with `load_game` and `Tablebase`."""

import lazy_loader

from tavern_solve import games as games  # registers the built-in games

# __init__.pyi lists the public names. Each is imported on first use, so that `--help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
