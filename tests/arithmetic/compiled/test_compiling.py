"""Kernels compile once, with a note, wherever and however many processes start."""

import os
import subprocess
import sys

import numpy as np
import pytest

SCRIPT = "import lab; x = lab.array(1, 'float16'); print(sum([x] * 20_000))"


def start(script, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes)


def test_a_fit_of_ten_rows_compiles_nothing(tmp_path):
    rows = np.random.default_rng(0).normal(size=(10, 3))
    np.savetxt(tmp_path / "ten.csv", rows * [1, 300, 1], "%.6f", ",")  # float16 overflows.
    script = f"from lab.cli import main; main(['fit', {str(tmp_path / 'ten.csv')!r}])"
    assert "householder" in start(script, tmp_path).communicate()[0]
    assert not list(tmp_path.rglob("*.nbi"))


def test_two_first_uses_at_once_leave_a_cache_with_only_what_they_needed(tmp_path):
    for process in [start(SCRIPT, tmp_path) for _ in range(2)]:
        assert process.communicate()[0] == "2048.0\n"
    kernels = {path.name.split(".")[1].split("_")[0] for path in tmp_path.rglob("*.nbi")}
    assert kernels == {"one", "careful"}
    assert start(SCRIPT, tmp_path).communicate() == ("2048.0\n", "")


def test_with_nowhere_to_write_it_compiles_and_says_so(tmp_path):
    nowhere = "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
    output, note = start(nowhere + SCRIPT, tmp_path).communicate()
    assert output == "2048.0\n"
    assert note.count("compiling") == 1


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_once(tmp_path, kind):
    start(SCRIPT, tmp_path).communicate()
    for path in tmp_path.rglob(f"*.{kind}"):
        path.write_bytes(b"")
    assert start(SCRIPT, tmp_path).communicate()[0] == "2048.0\n"
    assert start(SCRIPT, tmp_path).communicate() == ("2048.0\n", "")


def test_a_thread_with_a_small_stack_can_compile_and_compute(tmp_path):
    script = """
import threading, numpy as np, lab
def work():
    A = lab.array(np.ones((300, 300)), "float32")
    print(((A + A.T) @ A).max())
threading.stack_size(256 * 1024)
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    assert start(script, tmp_path).communicate()[0] == "600.0\n"
