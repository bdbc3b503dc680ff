"""A small UGI engine for any of the five games. It captures when it can, and otherwise moves at random.

    tavern-solve match merrils "engine:python examples/ugi_engine.py merrils" random

It takes the rules from tavern_solve to stay short. An engine in another language brings its own.
"""

import random
import sys

from tavern_solve import load_game

game = load_game(sys.argv[1])
first_side = game.start().turn
position = game.start()

for line in sys.stdin:
    match line.split():
        case ["ugi"]:
            print("id name Example\nid author tavern-solve\nugiok")
        case ["isready"]:
            print("readyok")
        case ["position", *words]:
            setup, _, moves = " ".join(words).partition("moves")
            position = game.position(setup.removeprefix("fen ") if words[0] == "fen" else None, moves.split())
        case ["go", *words]:
            # In a race, `go roll 61` gives the throw to play.
            moves = position.legal_moves(words[1]) if words[:1] == ["roll"] else position.legal_moves()
            captures = [move for move in moves if "x" in move]
            print("bestmove", random.Random(str(position)).choice(captures or moves or ["none"]))
        case ["query", "p1turn"]:
            print("response", str(position.turn == first_side).lower())
        case ["query", "gameover"]:
            print("response", str(position.outcome() is not None).lower())
        case ["query", "result"]:
            outcome = position.outcome()
            print("response", {first_side: "p1win", None: "draw"}.get(outcome.winner, "p2win") if outcome else "none")
        case ["quit"]:
            break
    sys.stdout.flush()
