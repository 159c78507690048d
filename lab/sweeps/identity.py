"""A point's random numbers, which are the same in every process and every release."""

import hashlib
import inspect
from collections.abc import Mapping
from functools import partial
from numbers import Number

import numpy as np

from lab.arithmetic import Arithmetic, Array, Format


def seeds_at(point: Mapping[str, object], seed: int) -> np.random.SeedSequence:
    names = sorted((name, name_of(value)) for name, value in point.items())
    digest = hashlib.sha256(repr((seed, names)).encode()).hexdigest()
    return np.random.SeedSequence(int(digest[:32], 16))


def name_of(value: object) -> str:
    """What fixes a point's random numbers. Equal numbers share it; an edited function keeps it."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, Number | str | Arithmetic | Format | None):
        return str(value)
    if isinstance(value, list | tuple):
        return repr(list(map(name_of, value)))
    if isinstance(value, Array):  # Its pickle would depend on the release.
        return name_of([value.arithmetic, value.shape, *value.exact().flat])
    if isinstance(value, partial):
        return name_of([value.func, value.args, sorted(value.keywords.items())])
    if inspect.isfunction(value):
        return value.__qualname__
    import joblib  # slow to import, and `lab fit` has no other use for it

    return str(joblib.hash(value))
