"""With the project's settings, mypy catches a user's slips and accepts NumPy notation."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOUND = """
from typing import assert_type

import numpy as np

import lab


def normal_equations(A: lab.Array, b: lab.Array) -> lab.Array:
    G, c = A.T @ A, b @ A
    x = np.zeros_like(c)
    for _ in range(50):
        for i in range(len(x)):
            x[i] += (c[i] - G[i] @ x) / G[i, i]
    assert_type(np.sqrt(np.sum((b - A @ x) ** 2)), lab.Array)
    return x


Nested = float | list["Nested"]


def rank(values: Nested) -> int:
    return np.ndim(np.array(values))


x = lab.array([1, 2], "float16")
fit = lab.lstsq([[1, 0], [1, 1]], x, normal_equations)
assert_type(x.arithmetic, lab.Arithmetic)
""".splitlines()
SLIPS = {
    "x.no_such_method()": "attr-defined",
    "fit.digits.upper()": "union-attr",
    "lab.lstqs": "attr-defined",
    "np.sqrt(x).no_such_method()": "attr-defined",
    "def untyped(y): ...": "no-untyped-def",
}


def test_mypy_rejects_each_slip_and_nothing_else():
    """Errors inside the lab are left to `make lint`."""
    program = [*SOUND, *SLIPS]
    options = "--config-file=setup.cfg --cache-dir=build/mypy-tests --follow-imports=silent"
    command = [sys.executable, "-m", "mypy", *options.split(), "--output=json"]
    done = subprocess.run(
        [*command, "-c", "\n".join(program)], cwd=ROOT, capture_output=True, text=True
    )
    assert not done.stderr
    found = map(json.loads, done.stdout.splitlines())
    assert {(program[each["line"] - 1], each["code"]) for each in found} == set(SLIPS.items())
