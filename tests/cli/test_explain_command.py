"""`lab explain`."""

import pytest


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "import math\n"
        "def f(x, y):\n    return (x.sum() + y) - y\n"
        "def g(x, shift=1):\n    return math.log((x + shift) - shift)\n"
    )
    return path


def test_it_explains_a_file_and_reports_trouble_in_one_line(command, script):
    assert "> 3" in command("explain", f"{script}:f", "0.1,0.21", "y=-2e3").stdout
    assert (
        "line 3: AttributeError" in command("explain", f"{script}:f", "'a'", "1", status=1).output
    )
    assert "no function called h" in command("explain", f"{script}:h", status=2).output
    assert "neither a number" in command("explain", f"{script}:f", "1;2", status=2).output
    assert "expected a range" in command("explain", f"{script}:f", "1..x", status=2).output
    assert "unknown format" in command("explain", f"{script}:f", "--format", "x", status=2).output
    assert "give a range" in command("explain", f"{script}:g", "1", "--out", "x", status=2).output


def test_an_error_comes_after_the_table_so_far(command, script):
    output = command("explain", f"{script}:g", "1e-9", status=1).output
    assert output.index("cancellation") < output.index("line 5: ValueError")


def test_a_range_is_scanned_and_its_plot_saved(command, script, tmp_path):
    output = command(
        "explain", f"{script}:g", "1e-12..0.1", "--out", str(tmp_path / "g.png")
    ).stdout
    assert "g in float32: unstable" in output
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    command("explain", f"{script}:g", "0.5", "shift=-1e9..-1", "--out", str(tmp_path / "all"))
    assert (tmp_path / "all" / "g_scan.csv").read_text().startswith("format,shift,digits")
