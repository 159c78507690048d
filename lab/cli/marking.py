"""Mark files side by side, each in a process of its own."""

import multiprocessing
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple

import matplotlib
import numpy as np

from lab.analysis.grading.report import Grade
from lab.analysis.grading.verdicts import grade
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


def _loaded(path: Path) -> ModuleType:
    module = sys.modules["submission"] = ModuleType("submission")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))  # Last, or a classmate's random.py would hide Python's.
    SourceFileLoader(module.__name__, str(path)).exec_module(module)
    return module


def _graded(path: Path, task: Task) -> Grade:
    try:
        function = vars(confined(partial(_loaded, path), task.seconds)).get(task.function)
    except OutOfTime:
        return task.late()
    except BaseException as error:
        return task.failed(f"Loading the file raised {described(error, str(path))}")
    if not callable(function):
        return task.failed(f"The file has no function called {task.function}.")
    found = grade(function, task.problem, task.arithmetic, seed=task.seed, seconds=task.seconds)
    return replace(found, name=task.function)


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
                    deadline = time.monotonic() + task.seconds + GRACE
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
