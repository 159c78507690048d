"""`Arithmetic`: a format, and how operations in it round and accumulate."""

import re
from functools import cache
from numbers import Integral
from typing import Any, TypeAlias

from attrs import evolve, field, fields_dict, frozen

from lab.arithmetic.codes import ROUNDINGS
from lab.arithmetic.formats import Format, as_format, exact_accumulator
from lab.arithmetic.streams import Stream, named_stream

ORDERS = ("sequential", "pairwise", "compensated")
BLOCKED = re.compile(r"blocked\(([1-9][0-9]{0,17})\)")
SWITCHES = ("fma", "subnormals", "saturate")
SETTINGS = ("rounding", "random_bits", "accumulate", "order", *SWITCHES, "seed")


def _as_accumulator(accumulate: str | Format | None) -> str | Format | None:
    return accumulate if accumulate is None or accumulate == "exact" else as_format(accumulate)


@frozen(slots=False, repr=False)
class Arithmetic:
    """A format with its rounding mode and its rules for sums. Equality ignores the seed.

    `rounding` is nearest, nearest_away, up, down, toward_zero, odd or stochastic; the last takes a
    `seed` and a number of `random_bits`. Sums run in the format `accumulate`, in the `order`
    sequential, pairwise, blocked(SIZE) or compensated, and `fma` fuses their products with their
    additions. `subnormals=False` drops the numbers below the smallest normal one, and `saturate`
    puts the largest number in place of infinity.

    It prints as text that is accepted wherever a format's name is:

    >>> print(Arithmetic("bfloat16", rounding="up", accumulate="float32"))
    bfloat16:rounding=up:accumulate=float32
    """

    format: Format = field(converter=as_format)
    rounding: str = "nearest"
    accumulate: Format | str | None = field(default=None, converter=_as_accumulator)
    order: str = "sequential"
    fma: bool = False
    subnormals: bool = True
    saturate: bool = False
    seed: int | None = field(default=None, eq=False)
    random_bits: int | None = field(default=None, kw_only=True)
    stream: Stream | None = field(eq=False, kw_only=True)

    @stream.default
    def _own_stream(self) -> Stream | None:
        if self.seed is not None and not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise ValueError(f"seed must be a non-negative integer, not {self.seed!r}")
        return Stream(self.seed) if self.rounding == "stochastic" else None

    def __attrs_post_init__(self) -> None:
        if self.rounding not in ROUNDINGS:
            raise ValueError(
                f"unknown rounding {self.rounding!r}; choose from {', '.join(ROUNDINGS)}"
            )
        if self.order not in ORDERS and not self.block:
            raise ValueError(
                f"unknown order {self.order!r}; choose from {', '.join(ORDERS)}, "
                "or blocked(SIZE) with a size such as 128"
            )
        if (bits := self.random_bits) is not None:
            if isinstance(bits, bool) or not (isinstance(bits, Integral) and 1 <= bits <= 53):
                raise ValueError(f"random_bits must be an integer from 1 to 53, not {bits!r}")
            if self.rounding != "stochastic":
                raise ValueError(f"random_bits needs rounding='stochastic', not {self.rounding!r}")
        for name in SWITCHES:
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}")
        if self.rounding == "odd" and self.format.radix == 10:
            raise ValueError(f"rounding to odd is for binary formats, and {self.format} is decimal")
        if isinstance(self.accumulate, Format) and not self.accumulate.holds(self.format):
            raise ValueError(
                f"cannot accumulate {self.format} in {self.accumulate}, which does not hold "
                "all its numbers; choose a wider format of the same radix, or 'exact'"
            )

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"random_bits": None} | state)  # Pickles of version 1 do not say.

    def __str__(self) -> str:
        usual = fields_dict(Arithmetic)
        changed = (name for name in SETTINGS if getattr(self, name) != usual[name].default)
        return ":".join([str(self.format), *(f"{name}={getattr(self, name)}" for name in changed)])

    def __repr__(self) -> str:
        return f"<Arithmetic {self}>"

    def replace(self, **settings: Any) -> "Arithmetic":
        """A new arithmetic like this one, with some settings changed."""
        if settings.get("rounding", "stochastic") != "stochastic":
            settings.setdefault("random_bits", None)
        return Arithmetic(
            **{name: getattr(self, name) for name in ("format", *SETTINGS)} | settings
        )

    @property
    def u(self) -> float:
        """The largest relative error of one rounding: twice the format's, unless to nearest."""
        return self.format.u * (1 if self.rounding.startswith("nearest") else 2)

    @property
    def block(self) -> int | None:
        """How many terms each block of a blocked sum has."""
        found = BLOCKED.fullmatch(str(self.order))
        return int(found[1]) if found else None

    def can_stall(self, terms: int) -> bool:
        """Whether a sum this long can stop growing."""
        u = self.accumulator().u
        if block := self.block:
            return max(min(block, terms), terms / block) * u > 1
        return terms * {"sequential": u, "compensated": u * u, "pairwise": 0}[self.order] > 1

    def cure_for_stalling(self, terms: int) -> str:
        """Advice if sums this long can stop growing, and otherwise nothing."""
        if not self.can_stall(terms):
            return ""
        return f"sums of {terms} terms can stall: try order='pairwise' or a wider accumulate"

    def accumulator(self) -> "Arithmetic":
        """The arithmetic in which this one's sums run. It draws on the same random stream."""
        if self.accumulate is None:
            return self
        if self.accumulate == "exact":  # Only the sign of a zero sum still depends on the mode.
            rounding = "down" if self.rounding == "down" else "nearest"
            return Arithmetic(exact_accumulator(self.format), rounding)
        return evolve(self, format=self.accumulate, accumulate=None)


ArithmeticLike: TypeAlias = str | Format | Arithmetic


def as_arithmetic(arithmetic: ArithmeticLike) -> Arithmetic:
    """Accept an `Arithmetic`, a `Format`, or text such as "float16:rounding=up"."""
    if isinstance(arithmetic, Arithmetic):
        return arithmetic
    if not isinstance(arithmetic, str):
        return Arithmetic(arithmetic)
    name, *parts = arithmetic.split(":")
    if not parts:
        return _plain(name)
    made = Arithmetic(name, **dict(map(_setting, parts)))
    named = made.stream and made.seed is not None
    return evolve(made, stream=named_stream(made.seed)) if named else made


_plain = cache(Arithmetic)


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if name not in SETTINGS or not value:
        raise ValueError(f"{text!r} is not NAME=VALUE with NAME one of {', '.join(SETTINGS)}")
    if name in SWITCHES:
        return name, {"true": True, "false": False}.get(value.lower(), value)
    return name, int(value) if name in ("seed", "random_bits") and value.isdecimal() else value
