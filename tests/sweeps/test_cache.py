"""A cache answers only if nothing that the trial reads has changed."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import mpmath
import pytest

import lab

IMPORTS = """
import dataclasses, enum, functools, os, mpmath, numba, numpy as np, pandas as pd, lab
"""
# A notebook's cell, in which @@ is first 2 and then 3, and what the trial returns.
CELLS = {
    "partial": ("f = functools.partial(pow, @@)", "f(1)"),
    "list": ("a = [@@]", "a[0]"),
    "dict": ("a = {'k': [@@]}", "[a['k'][0] for _ in 'x'][0]"),
    "order of a dict": ("a = dict.fromkeys([@@, 2, 3])", "next(iter(a))"),
    "set": ("a = {'x', 'x' * @@}", "max(map(len, a))"),
    "DataFrame": ("a = pd.DataFrame({'k': [@@]})", "a['k'][0]"),
    "ufunc": ("f = {2: np.sin, 3: np.cos}[@@]", "2 + f(0)"),
    "method": ("class A:\n def f(self): return @@\na = A()", "a.f()"),
    "property": ("class A:\n k = functools.cached_property(lambda self: @@)", "A().k"),
    "dataclass": ("@dataclasses.dataclass\nclass A:\n k: int\na = A(@@)", "a.k"),
    "enum": ("class A(enum.Enum):\n K = @@", "A.K.value"),
    "cached helper": ("@functools.cache\ndef f(): return @@", "f()"),
    "recursive helper": ("def f(n): return f(n - 1) if n else k\nk = [@@]", "f(2)[0]"),
    "compiled helper": ("@numba.njit\ndef f(): return @@", "f()"),
    "vectorised helper": ("f = np.vectorize(lambda x: @@)", "int(f(0))"),
    "eval": ("k = @@", "eval('k')"),
    "format": ("a = [lab.Format(@@, -7, 7, name='mine')]", "a[0].precision"),
    "stochastic array": ("a = [lab.array(@@, 'float16:rounding=stochastic')]", "a[0]"),
    "environment": ("os.environ['LAB_K'] = '@@'", "int(os.environ['LAB_K'])"),
    "mpmath's precision": ("mpmath.mp.dps = @@", "mpmath.mp.dps"),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("LAB_K", "")
    with mpmath.workprec(53):
        yield
    sys.modules.pop("my_helper", None)


def define(cell):
    exec(IMPORTS + cell, names := {"__name__": "__main__"})
    return names["trial"]


def swept(trial, **options):
    return lab.sweep(trial, {"n": [1]}, cache="cache", errors="raise", **options)["y"].item()


def cached(messages):
    return re.findall(r"(\d+ of \d+) points came from the cache", messages)


def script(text, hash_seed=0):
    Path("script.py").write_text(IMPORTS + textwrap.dedent(text))
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONDONTWRITEBYTECODE": "1"}
    words = [sys.executable, "script.py"]
    done = subprocess.run(words, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), cached(done.stderr)


@pytest.mark.parametrize("kind", CELLS)
def test_a_change_to_what_the_trial_reads_runs_it_again(kind, capsys):
    cell = "{}\ndef trial(rng, n): return dict(y={})".format(*CELLS[kind])
    assert [swept(define(cell.replace("@@", k))) for k in "232"] == [2, 3, 2]
    assert cached(capsys.readouterr().err) == ["0 of 1", "0 of 1", "1 of 1"]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("place", ["import my_helper\n{}", "{}import my_helper; "])
def test_a_helper_in_another_module_is_followed(place, workers):
    cell = place.format("def trial(rng, n): ") + "return dict(y=my_helper.f())"
    for k in 2, 3:
        Path("my_helper.py").write_text(f"def f(): return {k}")
        sys.modules.pop("my_helper", None)
        importlib.invalidate_caches()
        assert swept(define(cell), workers=workers) == k


@pytest.mark.parametrize("place", ["import my_helper\n{}", "{}import my_helper; "])
def test_a_module_counts_as_it_is_in_memory(place):
    Path("my_helper.py").write_text("K = 1\ndef f(): return K")
    helper = importlib.import_module("my_helper")
    trial = define(place.format("def trial(rng, n): ") + "return dict(y=my_helper.f())")
    assert swept(trial) == 1
    helper.K = 2
    assert swept(trial) == 2
    Path("my_helper.py").write_text("K = 2\ndef f(): return K + 1")
    assert swept(trial) == 2
    importlib.reload(helper)
    assert swept(trial) == 3


def test_a_data_file_counts_for_every_point_after_the_one_that_loaded_it():
    cell = textwrap.dedent("""
        load = functools.cache(lambda: np.loadtxt("data.txt").item())
        def trial(rng, n):
            with open("log.txt", "a") as log:
                print(n, file=log)
            return {"y": n * load()}
    """)
    for k in 2, 3, 3:
        Path("data.txt").write_text(str(k))
        assert lab.sweep(define(cell), {"n": [1, 2]}, cache="cache")["y"].tolist() == [k, 2 * k]
    assert Path("log.txt").read_text().split() == ["1", "2", "1", "2"]


def test_an_unchanged_script_resumes_in_a_new_process_and_a_wider_grid_adds_points():
    cells = [cell.replace("@@", "2") + f"\ndef trial(rng, n): return dict(y={y})"
             for cell, y in CELLS.values() if "environ" not in cell]  # fmt: skip
    Path("my_helper.py").write_text("import lab\nWORDS = {'a', 'b', 'c'}\nclass A: pass")
    text = f"""
        import my_helper
        cells = [dict(np=np, pd=pd, lab=lab, **{{m.__name__: m for m in
                 (dataclasses, enum, functools, mpmath, numba)}}) for _ in range({len(cells)})]
        for cell, names in zip({cells!r}, cells):
            exec(cell, names)
        trials = [names["trial"] for names in cells]

        def trial(rng, n):
            print(n, end="")
            fit = lab.lstsq(*lab.data.prescribed(5, 2, 10, rng), "mgs", "float32")
            return {{"y": fit.digits, "z": len(trials) + len(my_helper.WORDS)}}

        lab.sweep(trial, {{"n": range(COUNT)}}, cache="cache", errors="raise")
    """
    assert script(text.replace("COUNT", "2"), 1) == ("01", ["0 of 2"])
    assert script(text.replace("COUNT", "3"), 2) == ("2", ["2 of 3"])


def test_a_change_to_the_lab_runs_the_trial_again():
    shutil.copytree(Path(lab.__file__).parent, "lab", ignore=shutil.ignore_patterns("__pycache__"))
    text = "print(lab.sweep(lambda rng, n: {'y': lab.K}, {'n': [1]}, cache='cache')['y'][0])"
    for k in "23":
        with Path("lab/__init__.py").open("a") as source:
            source.write(f"K = {k}\n")
        assert script(text)[0] == k


def test_a_new_version_of_a_library_runs_the_trial_again():
    trial = define(
        "from importlib.metadata import version\ntrial = lambda rng, n: dict(y=version('mine'))"
    )
    folder = Path("site-packages/mine.dist-info").absolute()
    folder.mkdir(parents=True)
    sys.path.append(str(folder.parent))  # The fixture restores the path.
    for version in "23":
        (folder / "METADATA").write_text(f"Name: mine\nVersion: {version}\n")
        assert swept(trial) == version


def test_what_cannot_be_compared_is_not_cached():
    trial = define("a = (k for k in (2, 3))\ndef trial(rng, n): return dict(y=next(a))")
    with pytest.warns(UserWarning, match="without the cache.*generator"):
        assert [swept(trial), swept(trial)] == [2, 3]


def test_a_damaged_file_is_replaced():
    trial = define("def trial(rng, n): return dict(y=2)")
    swept(trial)
    (file,) = Path("cache").rglob("*.pickle")
    file.write_bytes(b"")
    assert swept(trial) == 2
    assert file.read_bytes()
