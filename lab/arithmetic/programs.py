"""Run compiled programs of single operations. The format and the mode are run-time values."""

from collections.abc import Callable
from contextvars import Context

import numpy as np

from lab.arithmetic import codes, tally
from lab.arithmetic.arrays import Array, array
from lab.arithmetic.compiled.programs import layout, steps
from lab.arithmetic.compiled.programs.linking import Example, Routine, linked
from lab.arithmetic.compiled.programs.steps import EQUAL, GREATER, LESS, UNORDERED
from lab.arithmetic.engines.binary import BinaryEngine
from lab.arithmetic.engines.choice import engine_for
from lab.arithmetic.kinds import Floats, Integers
from lab.arithmetic.settings import Arithmetic

__all__ = [
    "EQUAL", "GREATER", "LESS", "UNORDERED", "Example", "Processor", "Routine", "layout", "linked",
]  # fmt: skip


class Processor:
    """Runs programs in one arithmetic, on its random stream and with the current tally."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        engine = Context().run(engine_for, arithmetic)  # An empty context has no observer.
        if not isinstance(engine, BinaryEngine):
            raise TypeError(
                f"compile=True needs a binary format of up to 53 bits, which {arithmetic.format} "
                "is not; leave it out to run in that format"
            )
        self.arithmetic, self._recipes = arithmetic, engine.recipes.table

    def run(
        self, program: Callable[[int], int], mail: Integers, roots: Integers, memos: int,
        answer: Callable[[int], None],
    ) -> None:  # fmt: skip
        """`answer` is given each site that asks. Its operands are in `mail`, where it replies."""
        state = np.zeros(layout.MEMOS + memos, np.int64)
        recipe, events = self._recipes[codes.ADD], tally.current.get()
        plain = recipe["twice"] and self.arithmetic.format.has_negative_zero
        quick = recipe["largest"] if plain and not events.thorough else -1
        format = quick, recipe["normal"], recipe["shifter"], recipe["largest"], recipe["zero"]
        state.view(float)[layout.QUICK : layout.ZERO + 1] = format

        def callback() -> None:
            self._position = int(state[layout.POSITION])
            try:
                answer(int(state[layout.SITE]))
            finally:
                state[layout.POSITION] = self._position

        state[layout.CAREFUL], state[layout.CALLBACK] = steps.careful_step(), id(callback)
        state[layout.RECIPES], state[layout.TALLY] = self._recipes.ctypes.data, events.address
        state[layout.MAIL], state[layout.ROOTS] = mail.ctypes.data, roots.ctypes.data
        state[layout.POSITION] = self._position
        try:
            program(state.ctypes.data)
        finally:
            self._position = int(state[layout.POSITION])

    def adopt(self, values: Floats) -> Array:
        """A lab array of numbers that are in the format already. It leaves no trace."""
        position = self._position
        with tally.unwatched():
            result = array(values, self.arithmetic)
        self._position = position
        return result

    @property
    def _position(self) -> int:
        return stream.take(0) if (stream := self.arithmetic.stream) else 0

    @_position.setter
    def _position(self, position: int) -> None:
        if stream := self.arithmetic.stream:
            stream.take(position - stream.take(0))
