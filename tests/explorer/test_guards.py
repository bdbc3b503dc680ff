"""Invalid requests, origin checks and the request queue."""

import threading

import pytest

from tavern_solve import load_game
from tavern_solve.explorer import guards
from tavern_solve.explorer.session import MAX_PLIES
from tests.helpers.explorer import ENDING, ExplorerClient, get_element_text


@pytest.mark.parametrize(
    ("path", "query", "status", "cause"),
    [
        ("/merrils", {"position": "<script>"}, 400, "'<script>' is not a position"),
        ("/merrils", {"moves": "d2 d2"}, 400, "d2 is not legal"),
        ("/merrils", {"moves": "d2", "at": "2"}, 400, "from 0 to 1"),
        ("/merrils", {"moves": "d2 " * (MAX_PLIES + 1)}, 400, "at most 2,000 plies"),
        ("/merrils", {"moves": "d" * guards.MAX_QUERY_LENGTH}, 414, "at most 40,000"),
        ("/merrils", {"rule.pieces": "99"}, 400, "from 3 to 9"),
        ("/merrils", {"against": "search:depth=99"}, 400, "must be one of random"),
        ("/merrils", {"against": "engine:true", "reply": 1}, 400, "must be one of random"),
        ("/merrils/tables", {"slice": "../3v3"}, 404, "no table"),
        ("/merrils/setup", {"pieces": "W:z9"}, 400, "not a piece on a point"),
        ("/merrils", {"moves": "d2 d6", "at": 1, "against": "easy", "play": "a1"}, 400, "the program plays black"),
        ("/merrils/setup", {"text": "invalid", "done": 1}, 400, "'invalid' is not a position"),
        ("/merrils/setup", {"text": ENDING, "white_hand": 2}, 400, "White's hand is 0 in the typed position"),
        ("/hazard", {"face1": "-1"}, 400, "negative"),
        ("/hazard", {"face2": "1,500"}, 400, "face 2 is ambiguous: '1,500' could be 1500 or 1.500"),
        ("/hazard", {"face3": "1,2,3"}, 400, "face 3 must be one number"),
        ("/hazard", {"face3": "fair"}, 400, "face 3 must be one number"),
        ("/hazard", {"face5": "2", "dice": "fair"}, 400, "not both"),
        ("/hazard", {"bankrolls": "1,1,1,1,1,1,1"}, 400, "at most 6"),
        ("/hazard", {"rounds": "10001"}, 400, "to 10,000"),
        ("/hazard/tables", {}, 404, "not found"),
    ],
)
def test_invalid_request_error_names_cause(empty_site, path, query, status, cause):
    page = empty_site.get(path, status, **query)
    assert cause in get_element_text(page, "error")
    assert "<script>" not in page


def test_request_cannot_name_file(empty_site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "house.toml").write_text('game = "merrils"')
    assert load_game("house.toml").name == "merrils"
    for path in ("/house.toml", "/house.toml/rules", "/static/explorer.js"):
        empty_site.get(path, 404)


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {"Host": "127.0.0.1:8720", "Sec-Fetch-Site": "same-origin"}, 200),
        ("GET", {"Host": "tavern.example"}, 400),
        ("GET", {"Host": "localhost.example:8720"}, 400),
        ("GET", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site"}, 403),
        ("GET", {"Origin": "http://localhost:9"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {}, 403),
    ],
)
def test_only_trusted_host_and_same_origin_are_accepted(empty_site, tmp_path, method, headers, status):
    response = empty_site.client.open("/merrils/tables", method=method, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert not (tmp_path / "tables").exists()


def test_full_queue_rejects_requests_and_recovers(tmp_path, monkeypatch):
    monkeypatch.setattr(guards, "MAX_QUEUED_REQUESTS", 1)
    site = ExplorerClient(tmp_path)
    entered = threading.Event()
    release = threading.Event()
    site.app.add_url_rule("/slow", "slow", lambda: str((entered.set(), release.wait(10))))
    blocked_thread = threading.Thread(target=site.app.test_client().get, args=["/slow"])
    blocked_thread.start()
    assert entered.wait(10)
    site.get("/tables", 503)
    site.get("/explorer.css")
    release.set()
    blocked_thread.join()
    site.get("/merrils", 400, at="x")
    site.get("/tables")
