"""Mark files side by side, each in a process of its own."""

import ast
import multiprocessing
import os
import pickle
import sys
import time
import traceback
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import decode_source
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple
from unittest.mock import Mock

import matplotlib
import numpy as np

from lab.analysis.grading.report import Grade
from lab.analysis.grading.verdicts import SECOND_TRY, grade
from lab.analysis.grading.watching import OutOfTime, confined, described
from lab.arithmetic import as_arithmetic
from lab.files import write_whole
from lab.report.web import feedback

GRACE = 10  # seconds beyond its limit for a process to start and to write its page
# Forking saves each file the imports, but only Linux does it safely.
FORK = sys.platform == "linux"
RESULT = "marked.pickle"


class Task(NamedTuple):
    problem: str
    function: str
    arithmetic: str
    seed: int
    seconds: float

    def failed(self, reason: str) -> Grade:
        return Grade(self.function, self.problem, as_arithmetic(self.arithmetic), "error", reason)

    def late(self) -> Grade:
        return self.failed(f"It did not finish in {self.seconds:g} s.")


class Marked(NamedTuple):
    figures: feedback.Figures
    page: str


def _marked(file: str, found: Grade) -> Marked:
    return Marked(feedback.figures(found), feedback.page(file, found))


def _loaded(path: Path, name: str) -> tuple[object, str]:
    """What the file calls `name`, and a remark if the test code at its end fails."""
    tree = ast.parse(decode_source(path.read_bytes()), path)
    module = sys.modules["submission"] = ModuleType("submission")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # Last, or a classmate's random.py would hide Python's.
    vars(module).update(get_ipython=Mock(), display=print)  # An exported notebook calls these.
    try:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        stop = next((line for frame, line in frames if frame.f_globals is vars(module)), 0)
        if name not in vars(module) or any(_defines(x, name) for x in tree.body if x.lineno > stop):
            raise
        remark = f" After its definitions, the file raised {described(error, str(path))}"
        return vars(module)[name], remark
    return vars(module).get(name), ""


def _defines(statement: ast.stmt, name: str) -> bool:
    """Whether it makes any function, or assigns to `name`."""
    return any(
        isinstance(node, ast.FunctionDef)
        or (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
        for node in ast.walk(statement)
    )


def _graded(path: Path, task: Task) -> Grade:
    try:
        function, remark = confined(partial(_loaded, path, task.function), task.seconds)
    except OutOfTime:
        return task.late()
    except BaseException as error:
        return task.failed(f"Loading the file raised {described(error, str(path))}")
    if not callable(function):
        return task.failed(f"The file has no function called {task.function}.")
    found = grade(function, task.problem, task.arithmetic, seed=task.seed, seconds=task.seconds)
    return replace(found, name=task.function, reason=found.reason + remark)


def _mark_one(file: str, path: Path, task: Task, folder: Path) -> None:
    """The whole life of a process. Whatever the file saves goes into `folder`."""
    sys.stdout = sys.stderr = nowhere = Path(os.devnull).open("r+")  # noqa: SIM115
    for stream in range(3):
        os.dup2(nowhere.fileno(), stream)
    os.chdir(folder)
    sys.dont_write_bytecode = True
    matplotlib.use("agg")  # `plt.show()` must not wait for anyone.
    found = _graded(path, task)
    matplotlib.rcdefaults()  # The file may have set a style of its own.
    write_whole(folder, {RESULT: pickle.dumps(_marked(file, found))})
    os._exit(0)  # Threads that the file started are not waited for.


class _Running(NamedTuple):
    number: int
    process: BaseProcess
    folder: Path
    deadline: float


def _collected(job: _Running, file: str, task: Task) -> Marked:
    status = job.process.exitcode
    job.process.kill()
    job.process.join()
    job.process.close()
    if (job.folder / RESULT).exists():
        return Marked(*pickle.loads((job.folder / RESULT).read_bytes()))
    if status is None:
        return _marked(file, task.late())
    return _marked(file, task.failed(f"Python crashed or was ended, with status {status}."))


def mark(
    files: Sequence[str], task: Task, workers: int
) -> Generator[tuple[int, Marked], None, None]:
    """Each file's position and its marks, as they become ready."""
    _marked("", grade(np.var, "variance", task.arithmetic))  # It loads what every process needs.
    context = multiprocessing.get_context("fork") if FORK else multiprocessing.get_context("spawn")
    waiting, running = deque(enumerate(files)), list[_Running]()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            while waiting or running:
                while waiting and len(running) < workers:
                    index, file = waiting.popleft()
                    (folder := Path(scratch, str(index))).mkdir()
                    arguments = file, Path(file).absolute(), task, folder
                    process = context.Process(target=_mark_one, args=arguments)
                    process.start()
                    deadline = time.monotonic() + (1 + SECOND_TRY) * task.seconds + GRACE
                    running.append(_Running(index, process, folder, deadline))
                wait([job.process.sentinel for job in running], 0.5)
                for job in running[:]:
                    if not job.process.is_alive() or time.monotonic() > job.deadline:
                        running.remove(job)
                        yield job.number, _collected(job, files[job.number], task)
        finally:
            for job in running:
                job.process.kill()
                job.process.join()
