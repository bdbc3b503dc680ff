"""Helpers for the tests of printed pages."""

import html
import re

from tavern_solve.core.registry import get_component
from tavern_solve.reports import advice


def extract_text(page):
    return " ".join(html.unescape(re.sub(r"<(style|svg).*?</\1>|<.*?>", " ", page, flags=re.S)).split())


def compute_advice(game):
    return get_component(game, advice.Advisor)(game).compute_advice()


def count_pdf_pages(browser):
    return [len(re.findall(rb"/Type /Page\b", browser.pdf(format=paper))) for paper in ("A4", "Letter")]
