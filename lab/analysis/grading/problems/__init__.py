"""The problems that can be graded. Each file here is one, and has what `Problem` lists."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:  # The command line needs only the names.
    from numpy.random import Generator

    from lab.analysis.grading.answers import Errors
    from lab.analysis.grading.families import Case
    from lab.arithmetic import Array

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


class Problem(Protocol):
    ARGUMENTS: tuple[str, ...]
    MEASURE: str  # what the report calls the error that decides

    def cases(self, rng: Generator, u: float) -> Iterator[Case]:
        """Inputs for a unit roundoff of u, among them some of the families `EASY` and `GROWING`."""

    def condition(self, *arguments: Array) -> float: ...

    def measure(self, answer: object, *arguments: Array) -> Errors:
        """Raises `Misshapen` if the answer is not of the kind that was asked for."""


def named(name: str) -> Problem:
    if name not in NAMES:
        raise ValueError(f"unknown problem {name!r}; choose from {', '.join(NAMES)}")
    return cast(Problem, import_module(f"{__name__}.{name}"))
