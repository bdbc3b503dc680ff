"""The formatting filters and the rules templates."""

from fractions import Fraction
from types import SimpleNamespace

import pytest

from tavern_solve import InputError
from tavern_solve.reports.html import format_list, format_percent, render_rules


def test_format_percent_and_format_list():
    fractions = (0, 1e-9, Fraction(907, 1836), 1 - 1e-9, 1)
    assert list(map(format_percent, fractions)) == ["0.0%", "<0.1%", "49.4%", ">99.9%", "100.0%"]
    assert [format_list("abc"[:count], "or") for count in range(4)] == ["", "a", "a or b", "a, b or c"]


def test_missing_rules_template_error_names_package():
    with pytest.raises(InputError, match=r"tests\.helpers has no templates/rules\.html"):
        render_rules(SimpleNamespace(package="tests.helpers"))
