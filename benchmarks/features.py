"""Times and memory of the features that have no peer, through each interface."""

import math
import resource
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np

import lab
from benchmarks import triple_loop
from benchmarks.race import Program, fastest, once
from lab import solvers
from lab.data.networks import levelling_network
from lab.experiments import STANDARD_FORMATS, measure
from lab.experiments.least_squares import x0

LAB = str(Path(sys.executable).with_name("lab"))
Result = TypeVar("Result")
Measurement = tuple[str, Callable[[], str]]


def seconds(time: float) -> str:
    unit, name = next(
        (u, n) for u, n in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if time >= u or n == "µs"
    )
    return f"{time / unit:.3g} {name}"


def peak(program: Program) -> int:
    tracemalloc.start()
    program()
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return used


def solve(method: str, rng: np.random.Generator) -> dict[str, str]:
    def problem(*shape: int) -> Program:
        A, b = rng.normal(size=shape), rng.normal(size=shape[:-1])
        return lambda: lab.lstsq(A, b, method, "float32").status

    shapes = [(10, 2), (20_000, 10), (200_000, 10), (2000, 10, 2), (20_000, 10, 2)]
    if method != "gd":  # Descent is slow, so its batches are a fifth of the size.
        shapes[3:] = (10**4, 10, 2), (10**5, 10, 2)
    programs = [problem(*shape) for shape in shapes]
    programs[0]()  # Any compiling happens here.
    tiny, tall, taller, batch, larger = fastest(*programs)
    return {
        "method": method,
        "10 × 2": seconds(tiny),
        "20,000 × 10": seconds(tall),
        "peak, in copies of A": f"{peak(programs[1]) / (20_000 * 10 * 8):.1f}",
        "10 times the rows": f"{taller / tall:.1f}×",
        "10 times the batch": f"{larger / batch:.1f}×",
    }


def shell(*words: object) -> float:
    return once(partial(subprocess.run, list(map(str, words)), check=True, capture_output=True))


def fit_file(folder: Path, rng: np.random.Generator, *shape: int) -> str:
    np.savetxt(folder / "data.csv", rng.normal(size=shape), "%.6f", ",")
    time, memory = apart(child_usage, LAB, "fit", folder / "data.csv")
    return f"{seconds(time)}, {memory:.0f} MiB"


def child_usage(*words: object) -> tuple[float, float]:
    return shell(*words), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024


def apart(function: Callable[..., Result], *arguments: object) -> Result:
    """Run in a fresh process, whose peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def large_network() -> str:
    network = levelling_network(317, np.random.default_rng())
    b, solutions = lab.array(network.b), []
    time = once(lambda: solutions.append(solvers.sparse_cholesky(network.A, b)))
    gradient = abs(network.A.T @ (network.b - network.A @ np.asarray(solutions[0].x))).max()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{seconds(time)}, {memory:.0f} MiB; largest entry of Aᵀr {gradient:.0e}"


def bundle(method: str) -> str:
    def program(points: int) -> Callable[[], solvers.Solution]:
        scene = lab.data.camera_scene(20, points, np.random.default_rng(0))
        return partial(solvers.Bundle(*scene[:4]).adjust, method)

    small, large = program(2000), program(20_000)
    memory, more = peak(small), peak(large)
    time, longer = fastest(small, large)
    growth = f"{longer / time:.1f}× the time and {more / memory:.1f}× the memory"
    return f"{seconds(time)}, {memory / 2**20:.0f} MiB; 10 times the points take {growth}"


def stream(rng: np.random.Generator) -> str:
    def solve(rows: int) -> object:
        matrices = (
            lab.array(rng.normal(size=(10_000, 5)), "float32") for _ in range(rows // 10_000)
        )
        return solvers.stream_qr((A, A.sum(1)) for A in matrices)

    small, large = (peak(partial(solve, rows)) / 2**20 for rows in (10**5, 10**7))
    time = once(partial(solve, 10**7))
    return f"{seconds(time)}; {large:.1f} MiB, against {small:.1f} MiB for 10⁵ rows"


def computing_and_drawing() -> str:
    trial = partial(x0.trial, np.geomspace(1, 1e8, 161), x0.METHODS)
    with tempfile.TemporaryDirectory() as folder:
        whole = partial(x0.run, ["--out", folder], standalone_mode=False)
        whole()
        computing, both = once(partial(measure, trial, format=STANDARD_FORMATS)), once(whole)
        command = shell(LAB, "run", "x0", "--out", folder)
    shares = f"computing {seconds(computing)} and drawing {seconds(both - computing)}"
    return f"{seconds(command)}, of which {shares}"


def make(folder: Path) -> str:
    first, second = (shell("make", f"OUT={folder}/results") for _ in range(2))
    return f"{seconds(first)}; again, with nothing to do, {seconds(second)}"


def measurements(folder: Path, rng: np.random.Generator) -> Iterator[Measurement]:
    A, b = lab.data.prescribed(100, 10, 1e5, rng, 0.1)

    def timed(program: Program) -> Callable[[], str]:
        return lambda: seconds(fastest(program)[0])

    yield "`lab.refine`, GMRES, 100 × 10", timed(partial(lab.refine, A, b, scheme="gmres"))
    yield "`lab.lstsq`, mgs, dec8, 100 × 10", timed(partial(lab.lstsq, A, b, "mgs", "dec8"))
    yield (
        "`lab.sweep`, 1000 empty trials",
        timed(partial(lab.sweep, lambda rng, n: {}, {"n": range(1000)})),
    )
    cosine = lab.emulate(math.cos, "float32")
    yield "`math.cos` of one number, under `lab.emulate`", timed(partial(cosine, rng.random()))
    yield "`stream_qr`, 10⁷ × 5", partial(stream, rng)
    yield "`sparse_cholesky`, 100,489 unknowns", partial(apart, large_network)
    for method in "schur", "qr":
        yield f"`Bundle`, {method}, 20 cameras and 2,000 points", partial(bundle, method)
    yield "`lab list`", timed(partial(shell, LAB, "list"))
    for m, n in (20_000, 6), (200_000, 6), (600, 499):
        yield f"`lab fit` on {m:,} × {n}", partial(fit_file, folder, rng, m, n)
    marking = "grade", "lstsq", triple_loop.__file__, "--function", "lstsq", "--out", folder
    yield "`lab.grade`, a triple loop", timed(partial(lab.grade, triple_loop.lstsq, "lstsq"))
    yield "`lab grade`, a triple loop", timed(partial(shell, LAB, *marking))
    yield "`lab run x0`", computing_and_drawing
    yield "`make`", partial(make, folder)
