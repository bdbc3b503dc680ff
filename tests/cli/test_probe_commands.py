"""The commands `solve` and `probe`."""

import pytest

WINNING_POSITION = "b.w/.../.../....b./..w/.../wbw w 0 0"
LOSING_POSITION = ".b./.../b../w...../.../.w./.b. w 0 0"


def test_solve_and_probe(cli):
    probed = cli("probe", "merrils", "--position", WINNING_POSITION, "--json").json
    expected = {"position": WINNING_POSITION, "value": "win", "depth": 33, "source": "table", "depth_exact": True}
    assert probed.items() >= expected.items()
    assert (probed["moves"][0]["value"], probed["moves"][0]["depth"], len(probed["line"])) == ("win", 33, 33)
    assert cli("solve", "merrils", "--position", WINNING_POSITION, "--json").json == probed
    assert "A win for white in 33 plies" in cli("probe", "merrils", "--position", WINNING_POSITION).out


@pytest.mark.parametrize(
    "file_text",
    [
        f"{WINNING_POSITION}\n{LOSING_POSITION}",
        f"\ufeffMy endings, 2/1/2027\r\n\r\n{WINNING_POSITION.upper()}  # a long one\r\n"
        f"# next\r\n\t{LOSING_POSITION} \r\n\r\n",
        f"{WINNING_POSITION}\r{LOSING_POSITION}\r",
        f'id;Position;note\n1;{WINNING_POSITION};"a; b"\n;;\n2;"{LOSING_POSITION}";\n',
        f"position,value,depth\n{WINNING_POSITION},win,33\n{LOSING_POSITION},loss,20\n",
        f'"{WINNING_POSITION}",,\n"{LOSING_POSITION}",,\n',
        f"{WINNING_POSITION}\n{LOSING_POSITION}".replace(" ", "\t"),
    ],
)
def test_probe_file_accepts_common_formats(cli, tmp_path, file_text):
    (tmp_path / "list.txt").write_bytes(file_text.encode())
    for source in (tmp_path / "list.txt", "-"):
        result = cli("probe", "merrils", "--file", source, "--json", stdin=file_text.encode())
        assert (result.status, [(row["position"], row["depth"]) for row in result.objects]) == (
            0,
            [(WINNING_POSITION, 33), (LOSING_POSITION, 20)],
        )


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [(WINNING_POSITION[1:], 2, "rank 7"), (".../.../.../....../.../.../... w 9 9", 1, "tables build")],
)
def test_probe_file_continues_after_invalid_line(cli, tmp_path, line, status, cause):
    result = cli(
        "probe", "merrils", "--file", "-", "--tables", tmp_path, stdin=f"{line}\n{LOSING_POSITION}\n{line}".encode()
    )
    assert result.status == status
    assert result.out.startswith(f"{LOSING_POSITION}  loss in 20")
    assert result.err.count(cause) == 2
    assert "line 3:" in result.err
