"""Decide what a call does: follow it, replace it, let it pass, or refuse it."""

from __future__ import annotations

import dis
from functools import lru_cache, partial, singledispatch
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, cast

import numpy as np

from lab.arithmetic import Array
from lab.arithmetic.arrays.signatures import Function
from lab.emulation import libraries
from lab.emulation.libraries import ndarrays, passing, python
from lab.emulation.packages import is_followed, package_of
from lab.emulation.places import refusal
from lab.emulation.sources import NoSource, bind, origin_of, template_of
from lab.emulation.values import Value

if TYPE_CHECKING:
    from lab.emulation.machine import Machine

REMEMBERED = 10_000
CONTAINERS = frozenset({list, dict, set, tuple})
COMPARING = ("sort", "index", "count", "remove")
HOOK = "__post_init__"
CACHED = type(lru_cache(abs))
WRAPPERS = (FunctionType, CACHED)
DISPATCHING = cast(FunctionType, singledispatch(abs)).__code__


class Calls:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._codes: dict[int, tuple[CodeType, CodeType]] = {}
        # Each entry keeps its key alive, and says what it was made from.
        self._known: dict[int, tuple[Value, object, Function]] = {}

    def callee(self, function: Value) -> Function:
        """What to call in place of `function`."""
        kind = type(function)
        version = None
        if kind is FunctionType:
            version = function.__code__
            if (known := self._known.get(id(function))) and known[1] is version:
                return known[2]
            if (origin := origin_of(version)) and origin.machine is self.machine:
                return function  # type: ignore[no-any-return]
        elif kind is MethodType:
            return self._method(function)
        elif (
            kind is BuiltinFunctionType
            and type(function.__self__) in CONTAINERS
            and function.__name__ not in COMPARING
        ):
            return function  # type: ignore[no-any-return]
        known = self._known.get(id(function))
        if known is None or known[1] is not version:
            if len(self._known) > REMEMBERED:
                self._known.clear()
            known = self._known[id(function)] = function, version, self._resolve(function)
        return known[2]

    def follows(self, function: object) -> bool:
        return isinstance(function, FunctionType) and is_followed(function)

    def _method(self, method: MethodType) -> Function:
        function, owner = method.__func__, method.__self__
        if isinstance(owner, Array):
            return partial(libraries.array_method, self.machine, method)
        if (
            self.follows(function)
            or passing.is_native(function)
            or type(function) is CACHED
            or hasattr(function, "outside")
        ):
            return partial(self.callee(function), owner)
        return libraries.replacement(self.machine, method)

    def _resolve(self, function: Value) -> Function:
        if not callable(function):
            return function  # type: ignore[no-any-return]  # Python's own error is the right one.
        if passing.is_native(function):
            return partial(passing.natively, self.machine, function.__wrapped__)
        if type(function) is partial:
            return partial(self.callee(function.func), *function.args, **function.keywords)
        wrapped = getattr(function, "__wrapped__", None) if type(function) in WRAPPERS else None
        if type(function) is CACHED and self.follows(wrapped):  # Its own cache is float64.
            inner = self.callee(wrapped)
            return function if inner is wrapped else lru_cache(**function.cache_parameters())(inner)
        if type(function) is np.vectorize and callable(function.pyfunc):
            options = {"signature": function.signature, "excluded": function.excluded}
            return ndarrays.vectorize(self.machine, function.pyfunc, function.otypes, **options)
        if package_of(type(function)) == "numba":
            return self.callee(function.__wrapped__)
        if self.follows(function):
            return self.rewritten(function)
        if self.follows(wrapped):  # A library's decorator is around the user's function.
            if function.__code__ is DISPATCHING:
                return partial(self._dispatch, function)
            return self._with_callees(function)
        if isinstance(function, type):
            if is_followed(function) and type(function).__call__ is type.__call__:
                return partial(self.construct, function)
        elif self.follows(type(function).__call__):
            return partial(self.callee(type(function).__call__), function)
        return libraries.replacement(self.machine, function)

    def rewritten(self, function: FunctionType) -> Function:
        """A twin with the same globals and closure."""
        code = function.__code__
        if id(code) not in self._codes:
            try:
                self._codes[id(code)] = code, bind(template_of(code), self.machine)
            except NoSource as why:
                if _only_moves_values(function):
                    return self._with_callees(function)
                raise refusal(str(why), function.__qualname__) from None
        defaults = tuple(map(self._default, function.__defaults__ or ()))
        twin = FunctionType(
            self._codes[id(code)][1], function.__globals__, None, defaults, function.__closure__
        )
        twin.__kwdefaults__ = {
            name: self._default(x) for name, x in (function.__kwdefaults__ or {}).items()
        }
        return twin

    def _with_callees(self, function: FunctionType) -> Function:
        """The same code, which finds twins in place of the user's functions in its closure."""
        cells = tuple(
            CellType(self.callee(cell.cell_contents))
            if cell != CellType() and self.follows(cell.cell_contents)
            else cell
            for cell in function.__closure__ or ()
        )
        twin = FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, cells
        )
        twin.__kwdefaults__ = function.__kwdefaults__
        return twin

    def _dispatch(self, generic: Value, first: Value, /, *args: Value, **kwargs: Value) -> Value:
        return self.callee(generic.dispatch(python.pretended(first)))(first, *args, **kwargs)

    def _default(self, value: object) -> object:
        """A short float was surely typed, so it is read from its text."""
        typed = type(value) is float and float(f"{value:.15g}") == value
        return self.machine.literals[repr(value)] if typed else value

    def construct(self, kind: type, /, *args: Value, **kwargs: Value) -> Value:
        new: Function = kind.__new__
        made = (
            object.__new__(kind)
            if new is object.__new__
            else self.callee(new)(kind, *args, **kwargs)
        )
        initialise = type(made).__init__
        if not isinstance(made, kind) or (
            initialise is object.__init__ and new is not object.__new__
        ):
            return made
        if initialise is object.__init__:
            return kind(*args, **kwargs)
        # A dataclass's `__init__` has no source, so its hook is put where it will look first.
        hook = getattr(kind, HOOK, None)
        if hooked := hook is not None and self.callee(hook) is not hook:
            if not hasattr(made, "__dict__"):
                raise refusal(f"has slots, so its {HOOK} cannot be followed", kind.__name__)
            vars(made)[HOOK] = partial(self.callee(hook), made)
        self.callee(initialise)(made, *args, **kwargs)
        if hooked:
            del vars(made)[HOOK]
        return made


def _only_moves_values(function: FunctionType) -> bool:
    """True of the methods that dataclasses and named tuples generate."""
    computes = any(each.opname == "BINARY_OP" for each in dis.get_instructions(function))
    return function.__name__.startswith("__") and not computes
