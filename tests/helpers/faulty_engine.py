"""An engine that plays the first legal move, but has a fault on its second: faulty_engine.py GAME FAULT LOG [uci]"""

import os
import subprocess
import sys
import time

from tavern_solve import load_game

name, fault, log_path, protocol = [*sys.argv[1:], "ugi"][:4]
game = load_game(name)
move_count = 0


def write_log(text):
    with open(log_path, "a") as file:  # noqa: PTH123
        print(text, file=file)


write_log(f"pid {os.getpid()}")
for line in sys.stdin:
    write_log(line.strip())
    command, *arguments = line.split()
    if command == protocol:
        print(f"option name Skill Level type spin default 1\n{protocol}ok", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "position":
        setup, _, moves = " ".join(arguments).partition("moves")
        position = game.position(setup[4:] if arguments[0] == "fen" else None, moves.split())
    elif command == "go":
        move = (position.legal_moves(arguments[1]) if arguments[0] == "roll" else position.legal_moves())[0]
        move_count += 1
        if move_count == 2:
            if fault == "crash":
                sys.exit("out of cheese")
            if fault == "hang":
                write_log(f"pid {subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)']).pid}")
                write_log("hanging")
                time.sleep(60)
            while fault == "flood":
                print("y\n" * 10_000)
            move = "z9" if fault == "illegal" else move
        print(f"info depth 1\nbestmove {move.rpartition(':')[2]} ponder none", flush=True)
    elif command == "quit":
        break
