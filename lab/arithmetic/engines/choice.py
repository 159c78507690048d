"""Which engine serves an arithmetic."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, lru_cache

from lab.arithmetic.engines.binary import BinaryEngine
from lab.arithmetic.engines.interface import Engine
from lab.arithmetic.engines.quad import QuadEngine
from lab.arithmetic.engines.software import DecimalEngine, WideEngine
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.formats import FORMATS, DecimalFormat
from lab.arithmetic.settings import Arithmetic, ArithmeticLike, as_arithmetic

# While `explain` runs, it puts an engine of its own in front of each real one.
observer: ContextVar[Callable[[Engine], Engine] | None] = ContextVar("observer", default=None)


def engine_for(arithmetic: ArithmeticLike) -> Engine:
    named = type(arithmetic) is str and arithmetic in FORMATS
    engine = _by_name(arithmetic) if named else _own_engine(as_arithmetic(arithmetic))
    observe = observer.get()
    return observe(engine) if observe else engine


@cache
def _by_name(name: str) -> SummingEngine:
    return _own_engine(as_arithmetic(name))


def _own_engine(arithmetic: Arithmetic) -> SummingEngine:
    return _build(arithmetic, arithmetic.format.name, arithmetic.seed, arithmetic.stream)


@lru_cache(maxsize=256)
def _build(arithmetic: Arithmetic, *what_equality_ignores: object) -> SummingEngine:
    wider = _own_engine(arithmetic.accumulator()) if arithmetic.accumulate else None
    if isinstance(arithmetic.format, DecimalFormat):
        return DecimalEngine(arithmetic, wider)
    if arithmetic.format == FORMATS["float128"] and not arithmetic.stream:
        return QuadEngine(arithmetic, wider)
    if arithmetic.format.precision > 53:
        return WideEngine(arithmetic, wider)
    return BinaryEngine(arithmetic, wider)
