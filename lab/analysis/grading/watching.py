"""Run someone's function in a format, quietly and for a limited time, and note what it calls."""

import ctypes
import io
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import shorten
from types import MethodType
from typing import TypeVar

from lab.arithmetic import Arithmetic, Array
from lab.arithmetic.arrays.signatures import Function
from lab.emulation import Emulated
from lab.emulation.calls import Calls
from lab.emulation.libraries.passing import is_native
from lab.emulation.machine import Machine
from lab.emulation.packages import is_followed, module_of
from lab.emulation.sources import origin_of

Result = TypeVar("Result")

# Where ready-made solvers live, by their public names.
SOLVERS = "lab.solvers."
LIBRARIES = (
    "numpy.linalg.",
    "numpy.",
    "scipy.linalg.",
    "statistics.",
    SOLVERS,
    "lab.linalg.",
    "lab.",
)
READY_MADE = {
    "solve", "lstsq", "refine", "polyfit", "inv", "pinv", "det", "slogdet", "qr", "svd", "eigh",
    "cholesky", "lu", "lu_factor", "lu_solve", "cho_factor", "cho_solve", "solve_triangular",
    "var", "std", "cov", "variance", "pvariance", "stdev", "pstdev",
}  # fmt: skip
METHODS: dict[object, str] = {Array.var: "numpy.ndarray.var", Array.std: "numpy.ndarray.std"}
# `emulate` lets these be, since a program may well keep exact constants. Here they are a way out.
EXACT = "fractions.", "decimal.", "lab.reference."


class OutOfTime(BaseException):
    """Not an `Exception`, so that the function's own handlers let it through."""


class _NotingCalls(Calls):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.ready_made: set[str] = set()

    def callee(self, function: object) -> Function:
        self._note(function)
        return super().callee(function)

    def _note(self, function: object) -> None:
        if is_native(function):
            function = vars(function)["__wrapped__"]
        name = str(getattr(function, "__name__", ""))
        module = f"{getattr(function, '__module__', None) or module_of(function)}."
        if name == "as_integer_ratio" or (module.startswith(EXACT) and not is_followed(function)):
            self.machine.step_outside(function, unfollowed=True)
        elif isinstance(function, MethodType) and function.__func__ in METHODS:
            self.ready_made.add(METHODS[function.__func__])
        elif name in READY_MADE or (module.startswith(SOLVERS) and not isinstance(function, type)):
            homes = [home for home in LIBRARIES if module.startswith(home)]
            self.ready_made.update(home + name for home in homes[:1])


def watched(function: Function, arithmetic: Arithmetic) -> tuple[Emulated, set[str]]:
    """As `emulate`, with a set that gathers the ready-made solvers that the function calls."""
    machine = Machine(arithmetic)
    machine.calls = calls = _NotingCalls(machine)
    machine.callee = calls.callee
    return Emulated(function, machine), calls.ready_made


def confined(step: Callable[[], Result], seconds: float) -> Result:
    """Run with nothing to read and nowhere to print, and raise `OutOfTime` after `seconds`."""
    keyboard, sys.stdin = sys.stdin, io.StringIO()
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
            warnings.catch_warnings(action="ignore"),
        ):
            return _in_time(step, seconds)
    finally:
        sys.stdin = keyboard


def _in_time(step: Callable[[], Result], seconds: float) -> Result:
    """An alarm signal would be simpler, but neither Windows nor a second thread has one."""
    target, finished = ctypes.c_ulong(threading.get_ident()), threading.Event()
    running, late = True, False

    def interrupt() -> None:
        nonlocal late
        while not finished.wait(0.1 if late else seconds) and running:
            late = True  # It goes on trying, since a bare `except` swallows even this.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(target, ctypes.py_object(OutOfTime))

    timer = threading.Thread(target=interrupt, daemon=True)
    timer.start()
    try:
        return step()
    finally:
        running = False
        finished.set()
        timer.join()
        if late:
            raise OutOfTime


def described(error: BaseException, filename: str = "") -> str:
    """An error in one line, with its place in emulated code or in the named file."""
    places = [
        f" at {Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if origin_of(frame.f_code) or frame.f_code.co_filename == filename
    ]
    place = places[-1] if places else ""
    message = shorten(str(traceback.TracebackException.from_exception(error)), 500)
    return f"{type(error).__name__}{place}{': ' * bool(message)}{message}"
