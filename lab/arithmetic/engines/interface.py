"""The small interface behind which every kind of format sits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from lab.arithmetic.conversions import to_float
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Floats, Integers, Numbers
from lab.arithmetic.settings import Arithmetic

# Numbers of a format as an engine holds them: an ndarray, or one of its elements.
Data: TypeAlias = Any
Ranked: TypeAlias = tuple[Sequence[Floats], Callable[[Floats], Data]]
Answer = TypeVar("Answer")


class Engine(ABC):
    """Computes in one arithmetic, on data that only it needs to understand.

    Axes are negative: they count back from the last.
    """

    # Where two engines meet, the one of higher priority takes over.
    priority = 0
    dtype: type = object  # that of `values`

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.format, self.u = arithmetic, arithmetic.format, arithmetic.u

    @abstractmethod
    def store(self, values: Numbers) -> Data:
        """Round plain numbers to the format."""

    def bound(self, values: Numbers) -> Data:
        """`store` for numbers to compare with: those beyond the range keep their size."""
        return self.store(values)

    def store_for(self, values: Numbers, data: Data) -> Data:
        """`store` for numbers that stand for `data`, and move with them."""
        return self.store(values)

    def settle(self, data: Data) -> Data:
        """Round whatever `bound` left beyond the range."""
        return data

    def convert(self, data: Data, source: "Engine") -> Data:
        """Round another engine's data to the format."""
        return self.store(source.values(data))

    def adopt(self, data: Data) -> Data:
        """Take over the `values` of an equal arithmetic."""
        return data

    def take_over(self, data: Data, source: "Engine") -> Data:
        """Take over the data of another engine of an equal arithmetic."""
        return self.adopt(source.values(data))

    def resolution(self) -> float:
        """The relative error of its operations. It is u, unless it only poses as a format."""
        return self.u

    def copy(self, data: Data, order: str) -> Data:
        return data.copy(order)

    @property
    def transparent(self) -> "Engine":
        """An engine of the same arithmetic that can compute on `values` as they are."""
        return self

    def values(self, data: Data) -> Data:
        """The data as plain numbers, exactly: floats, decimals or MPFR numbers."""
        return data

    def leave(self, data: Data) -> Floats:
        """A float64 copy of the data: the way out of the format."""
        values = self.values(data)
        return np.array(values if self.dtype is float else each(to_float, values), dtype=float)

    @abstractmethod
    def apply(self, operation: int, x: Data, y: Data, z: Data, out: Data = None) -> Data:
        """One of `codes.OPERATIONS`, elementwise and rounded once. Unused operands repeat x."""

    def one(self, operation: int, x: Data, y: Data, z: Data) -> Data:
        """`apply` on single numbers."""
        return self.apply(operation, x, y, z)

    @abstractmethod
    def total(self, x: Data, y: Data | None, axis: int, scans: bool = False) -> Data:
        """The sum of x, or of the products x y. One that `scans` keeps the partial sums."""

    @abstractmethod
    def product(self, x: Data, axis: int, scans: bool = False) -> Data:
        """The product of x, from left to right."""

    @abstractmethod
    def norm(self, x: Data, axis: int) -> Data:
        """The 2-norm, free of needless overflow and underflow."""

    @abstractmethod
    def function(self, name: str, *operands: Data) -> Data:
        """One of the functions in `elementary`."""

    @abstractmethod
    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        """`negative`, `absolute` or `copysign`, which never round."""

    @abstractmethod
    def logb(self, data: Data) -> Integers:
        """The exponent of each leading digit; 0 for zeros, infinities and NaN."""

    @abstractmethod
    def ranked(self, *operands: Data) -> Ranked:
        """Floats that sort and classify as the operands do, and a function that maps them back."""

    def is_zero(self, data: Data) -> bool:
        """Whether a single number is."""
        return bool(self.values(data) == 0)

    def inspect(self, question: Callable[..., Answer], *operands: Data) -> Answer:
        """Ask something that depends only on the order and the class of the numbers."""
        return question(*self.ranked(*operands)[0])

    def select(self, choice: Callable[..., Floats], *operands: Data) -> Data:
        """Choose among the numbers by their order, as `max` and `sort` do."""
        ranks, restore = self.ranked(*operands)
        return restore(choice(*ranks))

    def filled(self, data: Data) -> Data:
        """Data in which NumPy may have filled some places with plain zeros."""
        return data
