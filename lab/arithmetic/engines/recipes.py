"""Recipes tell the compiled loops what to do. Their kernels are compiled when first needed."""

from functools import cached_property

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.compiled import kernels, loops, tiles
from lab.arithmetic.conversions import to_float
from lab.arithmetic.engines.rounder import Rounder
from lab.arithmetic.settings import Arithmetic

# The careful kernel does this many numbers in about the time that a quick one takes to load.
BUDGET = 200_000
Kind = tuple[int, int, int, bool]  # what `kernels.quick_kernel` takes
VARIANTS = kernels.RECIPE.names[:4] if kernels.RECIPE.names else ()
_compiled: dict[Kind, int] = {}  # the quick kernels so far, which new recipes get


class Recipes(dict[int, int]):
    """The address of each operation's recipe."""

    def __init__(self, **settings: float) -> None:
        self.table = np.zeros(len(codes.OPERATIONS), kernels.RECIPE)
        self.table["operation"] = range(len(self.table))
        for name, value in settings.items():
            self.table[name] = value

    def __missing__(self, operation: int) -> int:
        self.prepare(operation)
        self[operation] = self.table.ctypes.data + operation * self.table.itemsize
        return self[operation]

    @cached_property
    def plain(self) -> list[kernels.Recipe]:
        """The recipes for Python to read. These compile nothing."""
        return list(map(kernels.Recipe._make, self.table.tolist()))

    def prepare(self, operation: int) -> None:
        self.table["careful"][operation] = kernels.careful_kernel()
        for variant, name in enumerate(VARIANTS):
            self.table[name][operation] = _compiled.get(self._kind(operation, variant), 0)

    def _kind(self, operation: int, variant: int) -> Kind:
        recipe = self.plain[operation]
        twice, one_zero = recipe.twice, not np.signbit(recipe.zero)
        if twice and (variant != kernels.NARROW or operation == codes.CONVERT):
            twice = codes.NEAREST_TWICE
        return (
            operation,
            codes.FEW_BITS if recipe.levels else twice or recipe.mode,
            variant,
            one_zero,
        )

    def answer(self, refusal: int, *operations: int) -> None:
        """Compile what a loop asked for, or else raise."""
        if refusal == loops.NO_COPIER:
            self.table["copier"] = tiles.narrow_copier()
        elif refusal >= loops.COLD:
            for operation in operations:
                kind = self._kind(operation, refusal - loops.COLD)
                _compiled[kind] = kernels.quick_kernel(*kind)
                self.prepare(operation)
        else:
            raise TypeError("a lab array's buffer must hold aligned numbers of its format")


def binary_recipes(arithmetic: Arithmetic, rounder: Rounder) -> Recipes:
    format, stream = arithmetic.format, arithmetic.stream
    # Rounding twice is harmless with 2p + 2 bits in between and no risk of leaving float64.
    short = format.precision <= 25 and format.emin > -450 and format.emax < 450
    shape = format.precision, format.emin
    native = shape == (53, -1022)
    singles = shape == (24, -126) or (format.precision <= 11 and format.emin >= -126)
    twice = codes.NEAREST_IN_SINGLES if singles and format.emax < 128 else codes.NEAREST_TWICE
    twice *= (short or native) and rounder.mode == codes.NEAREST and arithmetic.subnormals
    recipes = Recipes(
        budget=BUDGET,
        width=8,
        mode=rounder.mode,
        twice=twice,
        key=stream.key if stream else 0,
        normal=2.0**format.emin,
        least=2.0**rounder.least,
        epsilon=2 * format.u,
        levels=rounder.levels,
        shifter=0 if native else 1.5 * 2.0 ** (53 - format.precision),
        largest=to_float(rounder.largest),
        infinity=to_float(rounder.infinity),
        zero=-0.0 if format.has_negative_zero else 0.0,
    )
    # Where a float32 is subnormal, it may have too few bits for a product.
    if twice and shape != (24, -126) and 3 * format.precision > 150 + format.emin:
        recipes.table["twice"][codes.MULTIPLY] = codes.NEAREST_TWICE
    if not native:
        recipes.table["twice"][[codes.FMA, codes.SHARE]] = 0
    return recipes
