"""What rewritten code calls in order to read, index, iterate and store."""

import sys
from collections import deque
from collections.abc import Collection, Set
from functools import cached_property, partial
from types import ModuleType, SimpleNamespace
from typing import NoReturn

import numpy as np

from lab.arithmetic import Arithmetic, Array, Scalar
from lab.arithmetic.arrays.signatures import Function
from lab.emulation import mirrors
from lab.emulation.calls import CACHED, Calls
from lab.emulation.libraries import grids, limits, ndarrays, python, traps
from lab.emulation.operators import ASKING, FORMS, Binary, operators
from lab.emulation.packages import SHOWING, package_of
from lab.emulation.places import refusal
from lab.emulation.proxies import proxied
from lab.emulation.values import COMPLEX, INERT, Value, Values, converted, mapped, plain, whole

Opened = tuple[Value, Value, Value]  # a container, a key, and what is there
PLAIN = {*SHOWING, "pandas"}  # Their containers hold float64.
SEQUENCES = frozenset({list, tuple, dict, str, range})


class Machine(Values):
    __slots__ = tuple(FORMS)  # Python finds methods more slowly beside so many attributes.
    add: Binary
    mul: Binary
    pow: Binary
    compare_eq: Binary

    def __init__(self, arithmetic: Arithmetic) -> None:
        super().__init__(arithmetic)
        self.calls = Calls(self)
        self.callee = self.calls.callee
        self.trapping = False
        for name, operator in operators(self).items():
            setattr(self, name, operator)

    def set_traps(self) -> None:
        """Obey `np.errstate` from now on. Code that never uses it is spared the cost."""
        if not self.trapping:
            self.trapping = True
            for key, (name, _) in FORMS.items():
                if name not in ASKING:
                    setattr(self, key, partial(traps.trapped, getattr(self, key)))

    def __reduce__(self) -> tuple[object, ...]:
        return Machine, (self.arithmetic,)

    def imaginary(self) -> NoReturn:
        raise refusal(COMPLEX)

    def operand(self, value: Value) -> Value:
        """A value on which Python is about to call a special method."""
        return value if type(value) in INERT else proxied(self.read(value), self.callee)

    def shown(self, value: Value) -> Value:
        """An operand that is about to become text, with all that it contains."""
        if type(value) in INERT or (operand := self.operand(value)) is value:
            return mapped(self.operand, self.contents(value))
        return operand

    def iterable(self, value: Value) -> Value:
        kind = type(value)
        return value if kind is range or kind is tuple or kind is list else self.operand(value)

    def pattern(self, kind: type) -> type:
        """What to match in place of a class, so that `case float():` takes a lab number."""
        return python.matching(kind) if kind in (float, np.ndarray) else kind

    # Items.

    def item(self, container: Value, key: Value) -> Value:
        kind = type(container)
        if kind is list or kind is tuple:
            value = container[key]
        elif kind is Array:
            return container[key]
        elif isinstance(container, dict):
            value = self.operand(container)[self._key(container, key)]
        elif kind in grids.INDEXED:
            return grids.INDEXED[kind](self, container, key)
        else:
            value = self.operand(container)[key]
        return value if type(value) in INERT else self.read(value)

    def entry(self, rows: Value, i: Value, j: Value) -> Value:
        if type(rows) is list and type(row := rows[i]) is list:
            value = row[j]
            return value if type(value) in INERT else self.read(value)
        return self.item(self.item(rows, i), j)

    def _key(self, table: Collection[Value], key: Value) -> Value:
        """The table's own form of a key, which may be a plain float or one that was read."""
        if not isinstance(key, Scalar | float) or key in table:
            return key
        if (wanted := self.read(key)) in table or float not in set(map(type, table)):
            return wanted
        return next((x for x in table if type(x) is float and self.read(x) == wanted), wanted)

    def compare_notin(self, item: Value, items: Value) -> bool:
        return not self.compare_in(item, items)

    def compare_in(self, item: Value, items: Value) -> bool:
        if isinstance(items, dict | Set):
            return self._key(items, item) in self.operand(items)
        if type(items) in (list, tuple, deque) and type(item) is not int and type(item) is not str:
            return any(x is item or self.compare_eq(x, item) for x in items)
        return self.read(item) in self.operand(items)

    def target(self, container: Value) -> Value:
        """What to store an item into."""
        kind = type(container)
        if kind is list or kind is dict or (kind is Array and not self.outside):
            return container
        if isinstance(container, np.ndarray) and mirrors.current.get() is None:
            return _Casting(container)  # A closure outlived its call, so no copy is written back.
        container = self.operand(container)
        casts = isinstance(container, Array | np.ndarray) or package_of(type(container)) in PLAIN
        return _Casting(container) if casts else container

    def open_item(self, container: Value, key: Value) -> Opened:
        if type(container) is list and type(value := container[key]) in INERT:
            return container, key, value
        return container, key, self.item(container, key)

    def update_item(self, place: Opened, combine: Binary, value: Value) -> None:
        container, key, old = place
        if type(container) is not list:
            key = self._key(container, key) if isinstance(container, dict) else key
            container = self.target(container)
        container[key] = combine(old, value)

    # Attributes.

    def attribute(self, owner: Value, name: str) -> Value:
        kind = type(owner)
        if kind is ModuleType or kind in SEQUENCES:
            value = getattr(owner, name)
        elif isinstance(owner := self.read(owner), Array):
            special = ndarrays.ATTRIBUTES.get(name)
            return special(self, owner) if special else getattr(owner, name)
        elif owner is sys.float_info:
            return getattr(self._float_info, name)
        elif kind is CACHED and name.startswith("cache_"):
            return getattr(self.callee(owner), name)
        else:
            value = self._of_instance(owner, name)
        return value if type(value) in INERT else self.read(value)

    def _of_instance(self, owner: Value, name: str) -> Value:
        found = getattr(type(owner), name, None)
        if isinstance(found, property) and found.fget and self.calls.follows(found.fget):
            return self.callee(found.fget)(owner)
        if isinstance(found, cached_property) and name not in vars(owner):
            owner.__dict__[name] = self.callee(found.func)(owner)
        fallback = getattr(type(owner), "__getattr__", None)
        if not self.calls.follows(fallback):
            return getattr(owner, name)
        try:
            return object.__getattribute__(owner, name)
        except AttributeError:
            return self.callee(fallback)(owner, name)

    @cached_property
    def _float_info(self) -> SimpleNamespace:
        return limits.float_info(self)

    def holder(self, owner: Value, name: str) -> Value:
        """What to set an attribute on."""
        found = getattr(type(owner), name, None)
        if isinstance(found, property) and found.fset and self.calls.follows(found.fset):
            return _Setting(partial(self.callee(found.fset), owner))
        if self.calls.follows(setter := type(owner).__setattr__):
            return _Setting(partial(self.callee(setter), owner, name))
        return owner

    def open_attribute(self, owner: Value, name: str) -> Opened:
        return owner, name, self.attribute(owner, name)

    def update_attribute(self, place: Opened, combine: Binary, value: Value) -> None:
        setattr(self.holder(place[0], place[1]), place[1], combine(place[2], value))


class _Casting:
    """Stores into an array whose type may not be the value's, as NumPy does."""

    def __init__(self, container: Value) -> None:
        self.container = container

    def __setitem__(self, key: Value, value: Value) -> None:
        target = self.container
        if isinstance(target, Array):
            value = mapped(
                lambda x: converted(x, target.arithmetic) if isinstance(x, Array) else x, value
            )
        elif not isinstance(target, np.ndarray) or target.dtype.kind == "f":
            value = plain(value)
        elif target.dtype.kind == "c":
            raise refusal(COMPLEX)
        elif target.dtype.kind != "O":
            value = mapped(lambda x: whole(x, target.dtype) if isinstance(x, Array) else x, value)
        target[key] = value

    def __delitem__(self, key: Value) -> None:
        del self.container[key]


class _Setting:
    """Sets an attribute through a rewritten setter."""

    def __init__(self, setter: Function) -> None:
        vars(self)["setter"] = setter

    def __setattr__(self, name: str, value: Value) -> None:
        vars(self)["setter"](value)
