"""What the engines with compiled kernels share: calling the two loops over arrays."""

from collections.abc import Callable
from functools import cached_property, partial

from lab.arithmetic.codes import MULTIPLY
from lab.arithmetic.compiled import loops
from lab.arithmetic.compiled.loops import room
from lab.arithmetic.compiled.threading import WORTHWHILE, share
from lab.arithmetic.engines.layout import Kinds, allocate, allocate_fold, check_fit
from lab.arithmetic.engines.recipes import Recipes
from lab.arithmetic.engines.sums import SummingEngine
from lab.arithmetic.kinds import Exacts
from lab.arithmetic.tally import current


class CompiledEngine(SummingEngine):
    recipes: Recipes
    kinds: Kinds

    @cached_property
    def _elementwise(self) -> Callable[..., int]:
        return loops.compiled_elementwise()

    @cached_property
    def _fold(self) -> Callable[..., int]:
        return loops.compiled_fold()

    def map(
        self, operation: int, x: Exacts, y: Exacts, z: Exacts, out: Exacts | None, tally: int
    ) -> Exacts:
        if out is None:
            out = allocate(x, y, z, self.kinds)
        elif not out.flags.writeable:
            check_fit(out, x, y, z)
        start, recipe = self.stream.take(out.size) if self.stream else 0, self.recipes[operation]
        while refusal := self._elementwise(recipe, tally, start, room.address, out, x, y, z):
            if refusal == loops.MISFIT:
                check_fit(out, x, y, z)
            if refusal == loops.OVERLAP:
                x, y, z = x.copy(), y.copy(), z.copy()
            else:
                self.recipes.answer(refusal, operation)
        return out

    def reduce(self, operation: int, x: Exacts, y: Exacts | None, axis: int, scans: bool) -> Exacts:
        combine, multiply = self.recipes[operation], 0 if y is None else self.recipes[MULTIPLY]
        y = x if y is None else y
        out = allocate_fold(x, y, axis, scans, self.kinds)
        terms = out.size if scans else out.size * x.shape[axis]
        start = self.stream.take(2 * terms) if self.stream else 0
        fold, back, tally = self._fold, -1 - axis, current.get().address
        while refusal := (
            terms and fold(combine, multiply, start, out, x, y, back, scans, tally, 0, 1)
            if terms < WORTHWHILE
            else share(partial(fold, combine, multiply, start, out, x, y, back, scans), out.size)
        ):
            self.recipes.answer(refusal, operation, MULTIPLY if multiply else operation)
        return out
