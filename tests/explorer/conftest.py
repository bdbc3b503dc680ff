"""Explorers with and without tables."""

import pytest

from tavern_solve import RaceTablebase, load_game
from tests.helpers.explorer import ExplorerClient


@pytest.fixture
def empty_site(tmp_path):
    return ExplorerClient(tmp_path / "tables")


@pytest.fixture
def site_with_tables(shared_table_directory, build_tables):
    build_tables("merrils", {}, "4v3")
    RaceTablebase(load_game("ad-elta-stelpur")).build("2v2")
    return ExplorerClient(shared_table_directory)
