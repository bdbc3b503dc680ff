"""The entry point of the program."""

import atexit
import gc
import os
import sys


def run() -> None:
    """Configure the interpreter for a short run, and run the command line."""
    # Garbage collection during imports and at exit would take a fifth of the time of `probe`.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies large matrices, and idle BLAS threads spin on every core when NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: PTH123, SIM115 (a closed standard input reads as empty)
    from tavern_solve.cli import main  # noqa: PLC0415 (the settings above must precede its imports)

    main()


if __name__ == "__main__":
    run()
