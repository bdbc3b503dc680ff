"""A client for the explorer's pages, and parsers of their HTML."""

import html
import json
import re
from urllib.parse import parse_qs, urlsplit

from tavern_solve import game_names
from tavern_solve.explorer import Explorer

ENDING = "b.w/.../.../....b./..w/.../wbw w 0 0"
TWO_PLAYER_GAMES = [name for name in game_names() if name not in ("hazard", "feathers")]
SAME_ORIGIN_HEADERS = {"Origin": "http://localhost"}


class ExplorerClient:
    """A test client that checks each status, and keeps the final URL's parameters in `query`."""

    def __init__(self, tables, **settings):
        self.app = Explorer(tables=tables, threads=1, **settings).app
        self.client = self.app.test_client()

    def get(self, path, status=200, /, **query):
        response = self.client.get(path, query_string=query or None, follow_redirects=True)
        assert response.status_code == status, get_element_text(response.text, "error")
        self.query = {name: value for name, (value,) in parse_qs(urlsplit(response.request.url).query).items()}
        return response.text


def get_element_text(page, element_id):
    match = re.search(rf'<(\w+)[^>]* id="{element_id}".*?>(.*?)</\1>', page, re.S)
    return match and " ".join(html.unescape(re.sub("<.*?>", " ", match[2])).split())


def parse_ratings(page):
    ratings = json.loads(re.search(r'id="move-data">(.*?)</script>', page)[1])["ratings"]
    return {move: (kind, description) for move, (kind, _, description) in ratings.items()}
