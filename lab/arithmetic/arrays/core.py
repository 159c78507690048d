"""The array that carries its arithmetic."""

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy import asarray, ndarray
from numpy.typing import NDArray

from lab.arithmetic import codes
from lab.arithmetic.arrays import display
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.exact import exact
from lab.arithmetic.settings import Arithmetic, ArithmeticLike

if TYPE_CHECKING:  # A lab array can stand wherever NumPy code expects an ndarray.
    Duck = Any
else:
    Duck = object

Method = Callable[..., Any]
new = object.__new__


def _arithmetic(operation: int) -> tuple[Method, Method, Method]:
    """An operator in its plain, reflected and in-place forms."""

    def plain(self: "Array", other: Any) -> "Array":
        engine, x = self._engine, self._data
        if isinstance(other, Array) and other._engine is engine:
            y = other._data
        else:
            engine, (x, y) = unite(self, other)
        return wrap(engine.apply(operation, x, y, x), engine)

    def reflected(self: "Array", other: Any) -> "Array":
        engine, (x, y) = unite(other, self)
        return wrap(engine.apply(operation, x, y, x), engine)

    def in_place(self: "Array", other: Any) -> "Array":
        engine, x = self._engine, self._data
        own = isinstance(other, Array) and other._engine is engine
        engine.apply(operation, x, other._data if own else data_in(engine, other), x, x)
        return self

    return plain, reflected, in_place


def _through(function: Method) -> tuple[Method, Method, Method]:
    """The three forms of an operator that is a NumPy function."""
    return (
        lambda self, other: function(self, other),
        lambda self, other: function(other, self),
        lambda self, other: function(self, other, out=self),
    )


def _comparison(question: Callable[[Any, Any], Any]) -> Method:
    def compare(self: "Array", other: Any) -> Any:
        if other is None:
            return NotImplemented
        engine, operands = unite(self, other)
        answer = engine.inspect(question, *operands)
        return np.bool_(answer) if type(answer) is bool else answer

    return compare


def _method(function: Method) -> Method:
    """A method that is the NumPy function of the same name."""
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _view(name: str) -> Method:
    """A method that rearranges the data as ndarray's does."""
    return lambda self, *args, **kwargs: wrap(
        getattr(np.asarray(self._data), name)(*args, **kwargs), self._engine
    )


class Array(Duck):  # type: ignore[misc]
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
    def shape(self) -> tuple[int, ...]:
        return self._data.shape  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.size(self._data))

    @property
    def dtype(self) -> None:
        raise AttributeError(
            "a lab array has an `arithmetic`, not a dtype; make others like it with "
            "np.zeros_like(x, shape=...) or lab.array(values, x.arithmetic)"
        )

    def astype(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("use lab.array(x, arithmetic) to change format, or np.asarray(x) to leave")

    def exact(self) -> NDArray[Any]:
        """The stored numbers without loss: floats, decimals or MPFR numbers."""
        return np.array(self._engine.values(self._data))

    def logb(self) -> Any:
        """The exponent of each leading digit, in the format's radix; 0 where there is none."""
        return self._engine.logb(self._data)

    def scaleb(self, n: Any) -> "Array":
        """Multiply by the radix to the integer power n, which is exact within the range."""
        x, engine = self._data, self._engine
        return wrap(engine.apply(codes.SCALE, x, np.array(n, float), x), engine)

    def over(self, count: float) -> "Array":
        """Divide by a count that is used exactly, even if the format cannot hold it."""
        x, engine = self._data, self._engine
        return wrap(engine.apply(codes.SHARE, x, float(count), x), engine)

    # Indexing and copying.

    def __getitem__(self, index: Any) -> "Array":
        data = self._data[index]
        result = new(Array if type(data) is ndarray else Scalar)
        result._data, result._engine = data, self._engine
        return result

    def __setitem__(self, index: Any, value: Any) -> None:
        own = isinstance(value, Array) and value._engine is self._engine
        data = value._data if own else data_in(self._engine, value)
        if type(data) is ndarray and data.dtype.hasobject:
            data = data[()]
            if type(data) is ndarray and type(self._data[index]) is not ndarray:
                # NumPy would store the whole array as that one object.
                raise ValueError("setting an array element with a sequence")
        self._data[index] = data

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator["Array"]:
        engine, data = self._engine, self._data
        return (wrap(part, engine) for part in data)

    def copy(self, order: str = "K") -> "Array":
        return wrap(self._data.copy(order), self._engine)

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._engine.values(self._data), self.arithmetic)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self[...] = np.sort(self, *args, **kwargs)

    def item(self, *index: Any) -> "Array":
        return wrap(np.asarray(self._data).item(*index), self._engine)

    def tolist(self) -> Any:
        return [part.tolist() for part in self] if self.ndim else self.item()

    reshape, transpose, swapaxes = _view("reshape"), _view("transpose"), _view("swapaxes")
    ravel, flatten, squeeze = _view("ravel"), _view("flatten"), _view("squeeze")
    T, mT = property(transpose), property(_method(np.matrix_transpose))
    real, imag = property(_method(np.real)), property(_method(np.zeros_like))
    conj = conjugate = __pos__ = __copy__
    take, repeat, diagonal = _method(np.take), _method(np.repeat), _method(np.diagonal)

    # The ways out.

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lab array leaves its format only as a copy")
        return self._engine.leave(self._data).astype(dtype or float, copy=False)

    def __float__(self) -> float:
        return float(self._engine.leave(self.item()._data))

    def __int__(self) -> int:
        return int(exact(self.exact().item()))

    def __floor__(self) -> int:
        return int(np.floor(self))

    def __ceil__(self) -> int:
        return int(np.ceil(self))

    def __round__(self, decimals: int | None = None) -> Any:
        return int(np.rint(self)) if decimals is None else np.round(self, decimals)

    def __bool__(self) -> bool:
        return bool(self._engine.inspect(lambda x: x != 0, self._data))

    def __repr__(self) -> str:
        return display.as_code(self.exact(), self.arithmetic)

    def __str__(self) -> str:
        return display.as_text(self.exact())

    def __format__(self, specification: str) -> str:
        return display.as_text(self.exact(), specification)

    def _repr_html_(self) -> str | None:
        return display.as_html(self.exact(), self.arithmetic)

    # Computing.

    __add__, __radd__, __iadd__ = _arithmetic(codes.ADD)
    __sub__, __rsub__, __isub__ = _arithmetic(codes.SUBTRACT)
    __mul__, __rmul__, __imul__ = _arithmetic(codes.MULTIPLY)
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic(codes.DIVIDE)
    __pow__, __rpow__, __ipow__ = _through(np.power)
    __matmul__, __rmatmul__, __imatmul__ = _through(np.matmul)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _through(np.floor_divide)
    __mod__, __rmod__, __imod__ = _through(np.remainder)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> "Array":
        return wrap(self._engine.signed(np.negative, self._data), self._engine)

    def __abs__(self) -> "Array":
        return wrap(self._engine.signed(np.absolute, self._data), self._engine)

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value))

    sum, prod, dot, trace = _method(np.sum), _method(np.prod), _method(np.dot), _method(np.trace)
    cumsum, cumprod, round = _method(np.cumsum), _method(np.cumprod), _method(np.round)
    mean, var, std = _method(np.mean), _method(np.var), _method(np.std)
    min, max, clip = _method(np.min), _method(np.max), _method(np.clip)
    argmin, argmax, argsort = _method(np.argmin), _method(np.argmax), _method(np.argsort)
    any, all, nonzero = _method(np.any), _method(np.all), _method(np.nonzero)

    # NumPy's protocols, which `dispatch` supplies.

    __array_ufunc__: Method
    __array_function__: Method


def _scalar_arithmetic(operation: int) -> Method:
    general = _arithmetic(operation)[0]

    def plain(self: "Scalar", other: Any) -> Any:
        engine, kind = self._engine, type(other)
        if kind is Scalar and other._engine is engine:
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
    shape = ()

    __add__ = __iadd__ = _scalar_arithmetic(codes.ADD)
    __sub__ = __isub__ = _scalar_arithmetic(codes.SUBTRACT)
    __mul__ = __imul__ = _scalar_arithmetic(codes.MULTIPLY)
    __truediv__ = __itruediv__ = _scalar_arithmetic(codes.DIVIDE)
    __ipow__, __ifloordiv__, __imod__ = Array.__pow__, Array.__floordiv__, Array.__mod__

    def __getitem__(self, index: Any) -> Array:
        return wrap(asarray(self._data)[index], self._engine)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError("a single number cannot be changed in place")

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._engine.values(self._data))

    def copy(self, order: str = "K") -> Self:
        return self


def wrap(data: Data, engine: Engine) -> Array:
    result = new(Array if type(data) is ndarray else Scalar)
    result._data, result._engine = data, engine
    return result


def _unpickle(values: Any, arithmetic: Arithmetic) -> Array:
    return wrap(values, engine_for(arithmetic))


def data_in(engine: Engine, value: Any) -> Data:
    """An operand as `engine` holds it. Plain numbers are rounded; other arithmetics refused."""
    if isinstance(value, Array):
        source = value._engine
        if source is engine:
            return value._data
        if source.arithmetic != engine.arithmetic:
            raise TypeError(
                f"cannot mix {engine.arithmetic} with {source.arithmetic}; "
                "convert one of them with lab.array(x, arithmetic)"
            )
        if source.priority > engine.priority:
            source.leave(value._data)
        return engine.adopt(value._data if engine.priority else source.values(value._data), source)
    if isinstance(value, list | tuple) and find_engine(value):
        return np.array([data_in(engine, part) for part in value])
    return engine.store(value)


def find_engine(values: Any) -> Engine | None:
    """The engine of the first lab array among possibly nested values, if there is one."""
    found = None
    for value in values:
        if isinstance(value, Array):
            engine: Engine | None = value._engine
        elif isinstance(value, list | tuple):
            engine = find_engine(value)
        else:
            continue
        if engine and (found is None or engine.priority > found.priority):
            found = engine
    return found


def unite(*operands: Any) -> tuple[Engine, list[Data]]:
    """The engine that operands share, and their data in it."""
    first, last = operands[0], operands[-1]
    if len(operands) <= 2 and isinstance(first, Array):  # The usual cases come first, for speed.
        own = first._engine
        if isinstance(last, Array) and last._engine is own:
            return own, [first._data, last._data][: len(operands)]
        if type(last) is float or type(last) is int:
            return own, [first._data, own.store(last)]
    engine = find_engine(operands)
    if engine is None:
        raise TypeError("at least one operand must be a lab array; make it with lab.array")
    return engine, [data_in(engine, operand) for operand in operands]


def array(values: Any, arithmetic: ArithmeticLike | None = None) -> Array:
    """Round `values`, once, into a new lab array.

    Without an `arithmetic`, lab arrays keep theirs and plain numbers become float64.

    >>> x = array([0.1, 0.2, 0.3], "float16")
    >>> float(np.sqrt(x @ x) / 3)
    0.124755859375
    """
    source = find_engine([values])
    engine = engine_for(arithmetic or (source.arithmetic if source else "float64"))
    if isinstance(values, Array):
        return wrap(engine.convert(values._data, values._engine), engine)
    if source and arithmetic is None:
        return wrap(data_in(engine, values), engine)
    if source:
        return wrap(np.array([array(part, engine.arithmetic)._data for part in values]), engine)
    return wrap(engine.store(values), engine)


def fma(x: Any, y: Any, z: Any) -> Array:
    """x y + z, rounded once."""
    engine, operands = unite(x, y, z)
    return wrap(engine.apply(codes.FMA, *operands), engine)
