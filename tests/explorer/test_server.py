"""The `serve` command."""

import json
import signal
import socket
import subprocess
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from tavern_solve import load_game, make_puzzles, write_puzzles
from tests.helpers.explorer import get_element_text
from tests.helpers.support import PROGRAM


def test_command_serves_on_loopback_until_interrupted(tmp_path):
    write_puzzles(make_puzzles(load_game("merrils"), 1, depth=3, seed=1, threads=1), tmp_path / "one.csv")
    arguments = ["serve", "merrils", "--rule", "pieces=4", "--moves", "d2", "--port", "0", "--json"]
    command = [*PROGRAM, *arguments, "--puzzles", tmp_path / "one.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert urlsplit(url).hostname == "127.0.0.1"
            opener = build_opener(ProxyHandler({}))
            with opener.open(url) as response:
                assert get_element_text(response.read().decode(), "position").endswith("b 3 4")
            with opener.open(url.partition("/merrils")[0] + "/puzzles") as response:
                assert b"win in 2 moves" in response.read()
            server.send_signal(signal.SIGINT)
            assert (server.wait(10), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_command_rejects_port_in_use_and_rules_without_game(cli):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        run = cli("serve", "--port", listener.getsockname()[1])
    assert (run.status, "in use" in run.err) == (1, True)
    assert cli("serve", "--rule", "pieces=4").status == cli("serve", "--port", 70000).status == 2
