"""The array that carries its arithmetic.

The other files of this folder are built on it, so it finds them in `arrays` when it calls them.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, TypeVar, cast

import numpy as np
from numpy import asarray, ndarray
from numpy.typing import DTypeLike, NDArray

from lab.arithmetic import arrays, codes, encoding
from lab.arithmetic.arrays import display
from lab.arithmetic.arrays.shuffling import refuse_shufflers
from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.conversions import exact, ratio
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.engines.layout import MANY
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Exacts, Floats, Integers, Mask, Numbers, Shape
from lab.arithmetic.settings import Arithmetic

Result = TypeVar("Result")
Operator = Callable[["Array", Numbers], "Array"]
Order = Literal["K", "A", "C", "F"]
new = object.__new__

# Called whenever numbers leave their format. Code that runs under `lab.emulate` may not do that.
exit_guard: ContextVar[Callable[[FrameType], None] | None] = ContextVar("exit_guard", default=None)


def _defers(other: object) -> bool:
    """Whether the other operand of an operator should be asked instead, as NumPy has it."""
    return getattr(other, "__array_ufunc__", True) is None


def _arithmetic(operation: int) -> tuple[Operator, Operator, Operator]:
    """An operator in its plain, reflected and in-place forms."""

    def plain(self: Array, other: Numbers) -> Array:
        engine, x = self._engine, self._data
        if isinstance(other, Array) and other._engine is engine:
            y = other._data
        elif type(other) is float or type(other) is int:
            y = engine.store(other)
        elif _defers(other):
            return NotImplemented  # type: ignore[no-any-return]
        else:
            engine, (x, y) = arrays.operands.unite(self, other)
        data = engine.apply(operation, x, y, x)
        result = new(Array if type(data) is ndarray else Scalar)  # `wrap`, without its call
        result._data, result._engine = data, engine
        return result

    def reflected(self: Array, other: Numbers) -> Array:
        if type(other) is float or type(other) is int:
            engine, x, y = self._engine, self._engine.store(other), self._data
        else:
            engine, (x, y) = arrays.operands.unite(other, self)
        return wrap(engine.apply(operation, x, y, x), engine)

    def in_place(self: Array, other: Numbers) -> Array:
        engine, x = self._engine, self._data
        y = (
            other._data
            if type(other) is Array and other._engine is engine
            else arrays.operands.data_in(engine, other)
        )
        engine.apply(operation, x, y, x, x)
        return self

    return plain, reflected, in_place


def _through(function: Callable[..., Array]) -> tuple[Operator, Operator, Operator]:
    """The three forms of an operator that is a NumPy function."""
    return (
        lambda self, other: function(self, other),
        lambda self, other: function(other, self),
        lambda self, other: function(self, other, out=self),
    )


def _comparison(question: Callable[[Data, Data], Data]) -> Callable[[Array, object], Mask]:
    def compare(self: Array, other: object) -> Data:
        engine = self._engine
        if isinstance(other, Array) and other._engine is engine:
            answer = engine.inspect(question, self._data, other._data)
        elif type(other) is float or type(other) is int:
            answer = engine.inspect(question, self._data, engine.bound(other))
        else:
            try:
                engine, operands = arrays.operands.unite(
                    self, cast("Numbers", other), compared=True
                )
            except (TypeError, ValueError):
                if question not in (operator.eq, operator.ne) or _holds_numbers(other):
                    raise
                return np.full(self.shape, question is operator.ne)[()]
            answer = engine.inspect(question, *operands)
        return np.bool_(answer) if type(answer) is bool else answer

    return compare


def _holds_numbers(value: object) -> bool:
    """Anything else, such as None or "auto", is simply unequal to a number."""
    return isinstance(value, (Array, complex, list, tuple, ndarray))


def _method(function: Function) -> Callable[..., Result]:
    """A method that is the NumPy function of the same name."""
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _view(name: str) -> Callable[..., Array]:
    """A method that rearranges the data as ndarray's does."""
    return lambda self, *args, **kwargs: wrap(
        getattr(asarray(self._data), name)(*args, **kwargs), self._engine
    )


_numbers: Callable[[Callable[..., object]], Callable[..., Array]] = _method
_indices: Callable[[Callable[..., object]], Callable[..., Integers]] = _method
_truths: Callable[[Callable[..., object]], Callable[..., Mask]] = _method


def _extreme(function: Callable[..., object]) -> Callable[..., Array]:
    """`max` or `min`. Solvers call them at every step, so an axis alone skips the dispatch."""

    def method(self: Array, *args: object, **kwargs: object) -> Array:
        if kwargs or args[1:]:
            return _numbers(function)(self, *args, **kwargs)
        choice = operator.methodcaller(function.__name__, *args)
        return wrap(self._engine.select(lambda x: choice(asarray(x)), self._data), self._engine)

    return method


def _place(function: Callable[..., object]) -> Callable[..., Integers]:
    """`argmax` or `argmin`, which ask only about the order."""

    def method(self: Array, *args: object, **kwargs: object) -> Integers:
        question: Callable[[Floats], Integers] = operator.methodcaller(
            function.__name__, *args, **kwargs
        )
        return self._engine.inspect(lambda x: question(asarray(x)), self._data)

    return method


class Array:
    """Numbers of one format, on which NumPy code rounds every operation. Made by `lab.array`."""

    __slots__ = ("_data", "_engine")
    _data: Data
    _engine: Engine

    def __init__(self) -> None:
        raise TypeError("make a lab array with lab.array(values, arithmetic)")

    @property
    def arithmetic(self) -> Arithmetic:
        return self._engine.arithmetic

    @property
    def u(self) -> float:
        """The unit roundoff of the arithmetic."""
        return self._engine.u

    @property
    def shape(self) -> Shape:
        return self._data.shape  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return self._data.ndim  # type: ignore[no-any-return]

    @property
    def size(self) -> int:
        return self._data.size  # type: ignore[no-any-return]

    if not TYPE_CHECKING:  # These exist only to say what to write instead.

        @property
        def dtype(self):
            raise AttributeError(
                "a lab array has an `arithmetic`, not a dtype; make others like it with "
                "np.zeros_like(x, shape=...) or lab.array(values, x.arithmetic)"
            )

        def astype(self, *args, **kwargs):
            raise TypeError(
                "use lab.array(x, arithmetic) to change format, or np.asarray(x) to leave"
            )

    def exact(self) -> Exacts:
        """The stored numbers without loss: floats, decimals or MPFR numbers."""
        return np.array(self._engine.values(self._data))

    def bits(self) -> str | NDArray[np.str_]:
        """The sign, exponent and fraction bits: a string, or an array with one for each number.

        >>> import lab
        >>> lab.array(1, "float16").bits()
        '0 01111 0000000000'
        """
        format = self.arithmetic.format
        if format.radix != 2:
            raise TypeError(f"{format} is decimal, so it has digits and no bits; use x.exact()")
        texts = np.array(each(lambda x: encoding.bits(x, format), self.exact()), str)
        return texts if texts.ndim else str(texts)

    def logb(self) -> Integers:
        """The exponent of each leading digit, in the format's radix; 0 where there is none."""
        return self._engine.logb(self._data)

    def scaleb(self, n: int | Integers) -> Array:
        """Multiply by the radix to the integer power n, which is exact within the range."""
        x, engine = self._data, self._engine
        return wrap(engine.apply(codes.SCALE, x, np.array(n, float), x), engine)

    def over(self, count: float) -> Array:
        """Divide by a count that is used exactly, even if the format cannot hold it."""
        x, engine = self._data, self._engine
        return wrap(engine.apply(codes.SHARE, x, float(count), x), engine)

    # Indexing and copying.

    def __getitem__(self, index: object) -> Array:
        data = self._data[index]
        result = new(Array if type(data) is ndarray else Scalar)
        result._data, result._engine = data, self._engine
        return result

    def __setitem__(self, index: object, value: Numbers) -> None:
        if isinstance(value, Array) and value._engine is self._engine:
            data = value._data
        else:
            data = arrays.operands.data_in(self._engine, value)
        if type(data) is ndarray:
            if type(index) is int and data.ndim and np.may_share_memory(data, self._data):
                refuse_shufflers(sys._getframe(1))
            if data.dtype.hasobject:
                data = data[()]
                if type(data) is ndarray and type(self._data[index]) is not ndarray:
                    # NumPy would store the whole array as that one object.
                    raise ValueError("setting an array element with a sequence")
        self._data[index] = data

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Array]:
        engine, data = self._engine, self._data
        return (wrap(part, engine) for part in data)

    def copy(self, order: Order = "C") -> Array:
        result, data, engine = new(Array), self._data, self._engine
        result._data = data.copy(order) if data.size < MANY else engine.copy(data, order)
        result._engine = engine
        return result

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy("K")

    def __reduce__(self) -> tuple[object, ...]:
        return arrays._unpickle, (self._engine.values(self._data), self.arithmetic)

    def fill(self, value: Numbers) -> None:
        self[...] = value

    def sort(self, axis: int = -1, kind: Literal["stable", "quicksort"] | None = None) -> None:
        self[...] = np.sort(self, operator.index(axis), kind)

    def item(self, *index: int) -> Array:
        return wrap(asarray(self._data).item(*index), self._engine)

    def tolist(self) -> Any:
        """Nested lists of single lab numbers."""
        return [part.tolist() for part in self] if self.ndim else self.item()

    @property
    def T(self) -> Array:
        return wrap(self._data.T, self._engine) if type(self._data) is ndarray else self

    @property
    def mT(self) -> Array:
        return wrap(asarray(self._data).mT, self._engine)

    @property
    def real(self) -> Array:
        return self

    @property
    def imag(self) -> Array:
        return np.zeros_like(self)

    def conj(self) -> Array:
        return self

    def __pos__(self) -> Array:
        return self.copy("K")

    conjugate = conj
    reshape, transpose, swapaxes = _view("reshape"), _view("transpose"), _view("swapaxes")
    ravel, flatten, squeeze = _view("ravel"), _view("flatten"), _view("squeeze")
    take, repeat, diagonal = _numbers(np.take), _numbers(np.repeat), _numbers(np.diagonal)

    # The ways out.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        if copy is False:
            raise ValueError("a lab array leaves its format only as a copy")
        if guard := exit_guard.get():
            guard(sys._getframe(1))
        return self._engine.leave(self._data).astype(dtype or float, copy=False)

    def __float__(self) -> float:
        if guard := exit_guard.get():
            guard(sys._getframe(1))
        return float(self._engine.leave(self.item()._data))

    def __int__(self) -> int:
        return int(exact(self.exact().item(), self._engine.format.reach))

    __trunc__ = __int__

    def __floor__(self) -> int:
        top, bottom = ratio(self.exact().item())
        return top // bottom

    def __ceil__(self) -> int:
        return -(-self).__floor__()

    def __round__(self, decimals: SupportsIndex | None = None) -> Array | int:
        return int(np.rint(self)) if decimals is None else np.round(self, decimals)

    def __bool__(self) -> bool:
        return bool(self._engine.inspect(lambda x: x != 0, self._data))

    def __repr__(self) -> str:
        return display.as_code(self.exact(), self.arithmetic)

    def __str__(self) -> str:
        return format(self)

    def __format__(self, specification: str) -> str:
        return display.as_text(self.exact(), self.arithmetic.format, specification)

    def _repr_html_(self) -> str | None:
        return display.as_html(self.exact(), self.arithmetic)

    # Computing.

    __add__, __radd__, __iadd__ = _arithmetic(codes.ADD)
    __sub__, __rsub__, __isub__ = _arithmetic(codes.SUBTRACT)
    __mul__, __rmul__, __imul__ = _arithmetic(codes.MULTIPLY)
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic(codes.DIVIDE)
    __pow__, __rpow__, __ipow__ = _through(np.power)
    __rmatmul__, __imatmul__ = _through(np.matmul)[1:]
    __floordiv__, __rfloordiv__, __ifloordiv__ = _through(np.floor_divide)
    __mod__, __rmod__, __imod__ = _through(np.remainder)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)  # type: ignore[assignment]
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __matmul__(self, other: Numbers) -> Array:
        return arrays.products.matmul(self, other)

    def __divmod__(self, other: Numbers) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Numbers) -> tuple[Array, Array]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    def __neg__(self) -> Array:
        return wrap(self._engine.signed(np.negative, self._data), self._engine)

    def __abs__(self) -> Array:
        return wrap(self._engine.signed(np.absolute, self._data), self._engine)

    def __contains__(self, value: object) -> bool:
        return bool(np.any(self == value))

    def clip(
        self, min: Numbers | None = None, max: Numbers | None = None, out: Array | None = None
    ) -> Array:
        return _numbers(np.clip)(self, min, max, out)

    sum, prod, dot = _numbers(np.sum), _numbers(np.prod), _numbers(np.dot)
    cumsum, cumprod, round = _numbers(np.cumsum), _numbers(np.cumprod), _numbers(np.round)
    mean, var, std = _numbers(np.mean), _numbers(np.var), _numbers(np.std)
    min, max, trace = _extreme(np.min), _extreme(np.max), _numbers(np.trace)
    argmin, argmax, argsort = _place(np.argmin), _place(np.argmax), _indices(np.argsort)
    searchsorted, argpartition = _indices(np.searchsorted), _indices(np.argpartition)
    any, all, nonzero = _truths(np.any), _truths(np.all), _indices(np.nonzero)

    # NumPy's protocols.

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Numbers, **kwargs: object
    ) -> Any:
        return arrays.dispatch.call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(
        self,
        function: Callable[..., object],
        types: object,
        args: tuple[object, ...],
        kwargs: Mapping[str, object],
    ) -> object:
        return arrays.dispatch.call_function(function, args, kwargs, self)


def _scalar_arithmetic(operation: int) -> Operator:
    general = _arithmetic(operation)[0]

    def plain(self: Array, other: Numbers) -> Array:
        engine, kind = self._engine, type(other)
        if isinstance(other, Scalar) and other._engine is engine:
            y = other._data
        elif kind is float or kind is int:
            y = engine.store(other)
        else:
            return general(self, other)
        result, x = new(Scalar), self._data
        result._data, result._engine = engine.one(operation, x, y, x), engine
        return result

    return plain


class Scalar(Array):
    """A single number. Like Python's and NumPy's, it never changes: `s += x` makes a new one."""

    __slots__ = ()
    shape, ndim, size = (), 0, 1

    __add__ = __iadd__ = _scalar_arithmetic(codes.ADD)
    __sub__ = __isub__ = _scalar_arithmetic(codes.SUBTRACT)
    __mul__ = __imul__ = _scalar_arithmetic(codes.MULTIPLY)
    __truediv__ = __itruediv__ = _scalar_arithmetic(codes.DIVIDE)
    __ipow__, __ifloordiv__, __imod__ = Array.__pow__, Array.__floordiv__, Array.__mod__

    @classmethod
    def of(cls, number: Array) -> Self:
        """The same number, as an instance of a subclass."""
        result = new(cls)
        result._data, result._engine = number._data, number._engine
        return result

    def __getitem__(self, index: Any) -> Array:
        return wrap(asarray(self._data)[index], self._engine)

    def __setitem__(self, index: object, value: Numbers) -> None:
        raise TypeError("a single number cannot be changed in place")

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._engine.values(self._data))

    def copy(self, order: Order = "C") -> Self:
        return self

    def as_integer_ratio(self) -> tuple[int, int]:
        return ratio(self.exact().item())

    def is_integer(self) -> bool:
        return bool(np.isfinite(self)) and self.as_integer_ratio()[1] == 1


def wrap(data: Data, engine: Engine) -> Array:
    result = new(Array if type(data) is ndarray else Scalar)
    result._data, result._engine = data, engine
    return result


def engine_of(x: Array) -> Engine:
    return x._engine


def strided(x: Array, shape: Shape, steps: Shape, offset: int) -> Array:
    """A view of a contiguous vector, with steps and an offset that count elements."""
    strides = [step * x._data.itemsize for step in steps]
    return wrap(np.lib.stride_tricks.as_strided(x._data[offset:], shape, strides), x._engine)
