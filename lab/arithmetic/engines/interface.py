"""The small interface behind which every kind of format sits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lab.arithmetic.settings import Arithmetic

# Numbers of a format as an engine holds them: an ndarray, or one of its elements.
Data: TypeAlias = Any


class Engine(ABC):
    """Computes in one arithmetic, on data that only it needs to understand.

    Axes are negative: they count back from the last.
    """

    # Where two engines meet, the one of higher priority takes over.
    priority = 0

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic, self.format, self.u = arithmetic, arithmetic.format, arithmetic.u

    @abstractmethod
    def store(self, values: Any) -> Data:
        """Round plain numbers to the format."""

    def convert(self, data: Data, source: "Engine") -> Data:
        """Round another engine's data to the format."""
        return self.store(source.values(data))

    def adopt(self, data: Data, source: "Engine") -> Data:
        """Take over data from another engine of an equal arithmetic."""
        return data

    def values(self, data: Data) -> Any:
        """The data as plain numbers, exactly: floats, decimals or MPFR numbers."""
        return data

    def leave(self, data: Data) -> NDArray[np.float64]:
        """A float64 copy of the data: the way out of the format."""
        return np.array(self.values(data), dtype=float)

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
    def function(self, ufunc: np.ufunc, *operands: Data) -> Data:
        """An elementary function, within one unit in the last place."""

    @abstractmethod
    def signed(self, ufunc: np.ufunc, *operands: Data) -> Data:
        """`negative`, `absolute` or `copysign`, which never round."""

    @abstractmethod
    def logb(self, data: Data) -> Any:
        """The exponent of each leading digit; 0 for zeros, infinities and NaN."""

    @abstractmethod
    def ranked(self, *operands: Data) -> tuple[Sequence[Any], Callable[[Any], Data]]:
        """Floats that sort and classify as the operands do, and a function that maps them back."""

    def inspect(self, question: Callable[..., Any], *operands: Data) -> Any:
        """Ask something that depends only on the order and the class of the numbers."""
        return question(*self.ranked(*operands)[0])

    def select(self, choice: Callable[..., Any], *operands: Data) -> Data:
        """Choose among the numbers by their order, as `max` and `sort` do."""
        ranks, restore = self.ranked(*operands)
        return restore(choice(*ranks))

    def filled(self, data: Data) -> Data:
        """Data in which NumPy may have filled some places with plain zeros."""
        return data
