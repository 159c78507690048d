"""Where Python or a library, and not the user's own line, makes the call or keeps the object."""

import bisect
import collections
import contextlib
import dataclasses
import functools
import heapq
import itertools
import math
import operator
import random
import statistics
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.special

import lab

HALVES, TENTHS, TABLE = [0.5, 0.5], {0.1, 0.2}, {0.1: "tenth"}


def share(parts=3):
    return 1 / parts


class Parts:
    """Each method divides integers, which is float64 unless it is followed."""

    def __init__(self, count=3):
        self.count = count

    def __getattr__(self, name):
        if name != "share":
            raise AttributeError(name)
        return 1 / self.count

    def __setattr__(self, name, value):
        vars(self).update({name: value, "inverse": 1 / value})

    def __len__(self):
        return 1

    def __getitem__(self, i):
        return [1 / self.count][i]

    def __mul__(self, other):
        return other / self.count

    def __lt__(self, other):
        return math.sqrt(self.inverse) > math.sqrt(other.inverse)

    def __repr__(self):
        return f"{1 / self.count:.34f}"


@dataclasses.dataclass
class Record:
    parts: int = 1
    made: float = dataclasses.field(default_factory=share)

    def __post_init__(self):
        self.size = 1 / self.parts


@contextlib.contextmanager
def shared():
    yield 1 / 3


def managed():
    with shared() as x:
        return x


@functools.singledispatch
def generic(x):
    return 0


generic.register(float, lambda x: x / 3)
vectorised = np.vectorize(share)
THIRDS = {
    "__getattr__": lambda: Parts().share,
    "__setattr__": lambda: Parts().inverse,
    "an array of a sequence": lambda: np.array(Parts())[0],
    "a deque": lambda: collections.deque(Parts())[0],
    "an array of objects": lambda: (objects() * 1)[0],
    "%": lambda: float("%s" % Parts()),  # noqa: UP031
    "a list's text": lambda: float(str([Parts()])[1:-1]),
    "default_factory": lambda: Record().made,
    "replace": lambda: dataclasses.replace(Record(), parts=3).size,
    "contextmanager": managed,
    "singledispatch": lambda: generic(1.0),
    "vectorize": lambda: vectorised([3])[0],
    "methodcaller": lambda: operator.methodcaller("mean")(np.array([0, 0, 1])),
    "float's method": lambda: float.__truediv__(1.0, 3),
    "a fraction's root": lambda: 9 ** Fraction(-1, 2),
    "an array over a range": lambda: (np.arange(1, 2) / range(3, 4))[0],
    "an array over a list": lambda: (np.arange(1, 2) / [3.0])[0],
    "choice": lambda: random.Random(0).choice([1 / 3]),
    "toeplitz": lambda: scipy.linalg.toeplitz([1, 1 / 3])[0, 1],
    "keywords": lambda: np.linalg.solve(a=[[3]], b=[1])[0],
}


def objects():
    x = np.empty(1, object)
    x[0] = Parts()
    return x


@pytest.mark.parametrize("way", THIRDS)
def test_no_step_is_taken_in_float64(way):
    assert lab.error(lab.emulate(THIRDS[way], "float128")(), Fraction(1, 3)) < 1e-33


def test_a_callers_list_meets_an_integer_array_in_the_format():
    def sums():
        counts = np.array([4096, 2])
        return counts @ HALVES - 2048, (counts * HALVES).sum() - 2048

    assert list(map(float, lab.emulate(sums, "float16")())) == [0, 0]
    assert float(lab.emulate(lambda x: (np.arange(2) - x)[1], "dec1")([0.96])) == 0


@dataclasses.dataclass(slots=True)
class Slotted:
    size: float = 0

    def __post_init__(self):
        self.size = 1 / 3


@pytest.mark.parametrize(
    "function",
    [
        lambda: Slotted(),
        lambda: (1).__truediv__(3),
        lambda: np.polynomial.Polynomial([2, -3, 1]).roots(),
    ],
)
def test_what_cannot_be_followed_is_refused(function):
    with pytest.raises(TypeError, match=r"lab\.native"):
        lab.emulate(function, "float16")()


def kept():
    item, heap, ordered = Parts(), [], []
    heapq.heappush(heap, item)
    bisect.insort(ordered, item)
    found = [*heap, *ordered, *itertools.repeat(item, 1), *itertools.accumulate([], initial=item)]
    functools.reduce(lambda first, _: found.append(first), [0], item)
    return [x is item for x in found]


def shuffled():
    items = [k / 4 for k in range(9)]
    random.Random(0).shuffle(items)
    return [int(4 * x) for x in items]


def matched(x):
    match x:
        case 0.1 | -0.1:
            return "tenth"
        case int(y) | float(y):
            return int(y)
        case np.ndarray():
            return "array"


class Row(list):
    def __str__(self):
        return "a row"


@functools.cache
def cached(x):
    return x


def cleared():
    cached(1)
    cached.cache_clear()
    cached(1)
    return cached.cache_info().misses


SAME = {
    "objects are kept as they are": kept,
    "shuffle": shuffled,
    "match": lambda: [matched(x) for x in (0.1, -0.1, 2.5, np.ones(()).reshape(1)[0], "x")],
    "sorting by __lt__": lambda: [x.count for x in sorted([Parts(3), Parts(2)])],
    "cmp_to_key": lambda: sorted([2, 1], key=functools.cmp_to_key(lambda a, b: (a - b) / 2)),
    "in": lambda: [0.1 in TENTHS, 0.3 in TENTHS, 0.1 in TABLE, 0.1 not in list(TENTHS)],
    "==": lambda: [{0.1, 0.2} == TENTHS, TABLE == {0.1: "tenth"}],
    "a subclass of list": lambda: str(Row(HALVES)),
    "cache_clear": cleared,
    "partial": lambda: functools.partial(np.zeros, dtype=float)(2).shape,
    "a median of integers": lambda: "abc"[statistics.median([0, 1, 2])],
    "exact comb": lambda: scipy.special.comb(90, 45, exact=True),
    "a repeated list": lambda: len(np.int64(2) * [0.5]),
}


@pytest.mark.parametrize("way", SAME)
def test_the_meaning_is_pythons(way):
    assert lab.emulate(SAME[way], "float16")() == SAME[way]()


def test_an_integer_array_refuses_floats_in_numpys_words():
    def add():
        counts = np.arange(2)
        counts += 0.5

    with pytest.raises(TypeError, match="Cannot cast ufunc 'add' output"):
        lab.emulate(add, "float16")()


def test_asking_for_a_key_does_not_read_the_whole_table():
    class Counted(dict):
        def values(self):
            raise AssertionError

    assert lab.emulate(lambda table: 1 in table, "float16")(Counted({1: 0.5}))
