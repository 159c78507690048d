"""`Arithmetic`: a format, and how operations in it round and accumulate."""

from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cache
from numbers import Integral
from typing import Any, TypeAlias

from lab.arithmetic.codes import ROUNDINGS
from lab.arithmetic.formats import Format, as_format, exact_accumulator
from lab.arithmetic.streams import Stream

ORDERS = ("sequential", "pairwise")
SWITCHES = ("fma", "subnormals", "saturate")


@dataclass(frozen=True, init=False, repr=False)
class Arithmetic:
    """A format with its rounding mode and its rules for sums. Equality ignores the seed.

    It prints as text that is accepted wherever a format's name is:

    >>> print(Arithmetic("bfloat16", rounding="up", accumulate="float32"))
    bfloat16:rounding=up:accumulate=float32
    """

    format: Format
    _: KW_ONLY
    rounding: str = "nearest"
    accumulate: Format | str | None = None
    order: str = "sequential"
    fma: bool = False
    subnormals: bool = True
    saturate: bool = False
    seed: int | None = field(default=None, compare=False)

    def __init__(
        self,
        format: str | Format,
        rounding: str = "nearest",
        accumulate: str | Format | None = None,
        order: str = "sequential",
        fma: bool = False,
        subnormals: bool = True,
        saturate: bool = False,
        seed: int | None = None,
    ) -> None:
        if accumulate is not None and accumulate != "exact":
            accumulate = as_format(accumulate)
        values = as_format(format), rounding, accumulate, order, fma, subnormals, saturate, seed
        vars(self).update(zip((each.name for each in fields(self)), values, strict=True))
        self._check()
        self.stream: Stream | None
        self.engine: Any  # Built on first use, and never pickled.
        vars(self).update(stream=Stream(seed) if rounding == "stochastic" else None, engine=None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"engine": None}

    def _check(self) -> None:
        for name, choices in (("rounding", ROUNDINGS), ("order", ORDERS)):
            if getattr(self, name) not in choices:
                raise ValueError(
                    f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(choices)}"
                )
        for name in SWITCHES:
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.seed is not None and not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise ValueError(f"seed must be a non-negative integer, not {self.seed!r}")
        if self.rounding == "odd" and self.format.radix == 10:
            raise ValueError(f"rounding to odd is for binary formats, and {self.format} is decimal")
        if isinstance(self.accumulate, Format) and not self.accumulate.holds(self.format):
            raise ValueError(
                f"cannot accumulate {self.format} in {self.accumulate}, which does not hold "
                "all its numbers; choose a wider format of the same radix, or 'exact'"
            )

    def __str__(self) -> str:
        changed = (each.name for each in fields(self)[1:] if vars(self)[each.name] != each.default)
        return ":".join([str(self.format), *(f"{name}={vars(self)[name]}" for name in changed)])

    def __repr__(self) -> str:
        return f"<Arithmetic {self}>"

    @property
    def u(self) -> float:
        """The largest relative error of one rounding: twice the format's, unless to nearest."""
        return self.format.u * (1 if self.rounding.startswith("nearest") else 2)

    def cure_for_stalling(self, terms: int) -> str:
        """Advice if sums this long can stop growing, and otherwise nothing."""
        if self.order == "pairwise" or terms * self.accumulator().u <= 1:
            return ""
        return f"sums of {terms} terms can stall: try order='pairwise' or a wider accumulate"

    def accumulator(self) -> "Arithmetic":
        """The arithmetic in which this one's sums run. It draws on the same random stream."""
        if self.accumulate is None:
            return self
        if self.accumulate == "exact":  # Only the sign of a zero sum still depends on the mode.
            rounding = "down" if self.rounding == "down" else "nearest"
            return Arithmetic(exact_accumulator(self.format), rounding)
        wider = replace(self, format=as_format(self.accumulate), accumulate=None)
        vars(wider)["stream"] = self.stream
        return wider


ArithmeticLike: TypeAlias = str | Format | Arithmetic


def as_arithmetic(arithmetic: ArithmeticLike) -> Arithmetic:
    """Accept an `Arithmetic`, a `Format`, or text such as "float16:rounding=up"."""
    if isinstance(arithmetic, Arithmetic):
        return arithmetic
    if not isinstance(arithmetic, str):
        return Arithmetic(arithmetic)
    name, *settings = arithmetic.split(":")
    return Arithmetic(name, **dict(map(_setting, settings))) if settings else _plain(name)


_plain = cache(Arithmetic)


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    names = [each.name for each in fields(Arithmetic)[1:]]
    if name not in names or not value:
        raise ValueError(f"{text!r} is not NAME=VALUE with NAME one of {', '.join(names)}")
    if name in SWITCHES:
        return name, {"true": True, "false": False}.get(value.lower(), value)
    return name, int(value) if name == "seed" and value.isdecimal() else value
