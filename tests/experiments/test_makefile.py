"""What make does around the experiments. A shell script stands in for the lab."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not shutil.which("make") or sys.platform == "win32", reason="it needs make and a shell"
)

ROOT = Path(__file__).parents[2]
COMMITTED = "csv", "md", "png", "summary.json"
MAKE = "make", "--no-print-directory", f"PYTHON={sys.executable}"


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A fresh clone with the experiments a, b and c. Call it with the script for `lab`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MAKEFLAGS", raising=False)
    for folder in "lab", "experiments", "results", ".venv/bin":
        Path(folder).mkdir(parents=True)
    for name in "Makefile", "setup.cfg", "experiments/_catalogue.py":
        shutil.copy(ROOT / name, name)
    Path(".venv/housing.installed").touch()
    for name in "abc":
        Path(f"experiments/{name}.py").touch()
        for kind in COMMITTED:
            Path(f"results/{name}.{kind}").write_text("committed")

    def install(script):
        Path(".venv/bin/lab").write_text(f"#!/bin/sh\n{script}\n")
        Path(".venv/bin/lab").chmod(0o755)

    return install


def calls(*words):
    return subprocess.run([*MAKE, *words], capture_output=True, text=True, check=True).stdout


def test_only_stale_experiments_run_and_they_share_a_process(clone):
    clone('echo "$@"')
    for kind in *COMMITTED, "tex", "pdf":
        Path(f"results/b.{kind}").touch()
    assert calls() == "run a c --out results\nreport --out results\n"
    assert calls("a") == calls("results/a.pdf") == "run a --out results\n"
    *runs, last = calls("-j2").splitlines()
    assert sorted(runs) == ["run a --out results", "run c --out results"]
    assert last == "report --out results"


@pytest.mark.parametrize("words", [[], ["a"], ["-j2"]])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_make_deletes_no_result(clone, words, stop):
    clone("echo started; exec sleep 60")
    with subprocess.Popen(
        [*MAKE, *words],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A runner may ignore it.
    ) as make:
        assert make.stdout.readline() == b"started\n"
        os.killpg(make.pid, stop)
    assert make.returncode
    assert [path.read_text() for path in Path("results").iterdir()] == ["committed"] * 12
