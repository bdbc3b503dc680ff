"""The pages on the tables' contents."""

from tavern_solve import RaceTablebase, Tablebase, load_game
from tavern_solve.explorer import table_pages


def test_table_pages_show_statistics(site_with_tables):
    stats = Tablebase(load_game("merrils")).stats("3v3")
    assert "slice=3v3" in site_with_tables.get("/merrils/tables")
    page = site_with_tables.get("/merrils/tables", slice="3v3")
    assert f"The longest win: {stats.longest_win} plies" in page
    assert all(f"<td>{count:,}</td>" in page for count in stats.histogram.values())
    assert 'href="/merrils/tables"' in site_with_tables.get("/tables")


def test_large_race_slice_is_labelled_as_sampled(site_with_tables, monkeypatch):
    (stats,) = RaceTablebase(load_game("ad-elta-stelpur")).stats("2v2")
    page = site_with_tables.get("/ad-elta-stelpur/tables", slice="2v2")
    assert f"{stats.mean:.2%}" in page and "sample" not in page
    monkeypatch.setattr(table_pages, "MAX_SCANNED_CELLS", 10)
    assert "These are estimates" in site_with_tables.get("/ad-elta-stelpur/tables", slice="2v2")
