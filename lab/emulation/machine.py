"""What rewritten code calls in order to read, index, iterate and store."""

import sys
from functools import cached_property
from types import MethodType, ModuleType, SimpleNamespace
from typing import NoReturn

import numpy as np

from lab.arithmetic import Arithmetic, Array, Scalar
from lab.emulation import mirrors
from lab.emulation.calls import Calls
from lab.emulation.libraries import limits, ndarrays
from lab.emulation.operators import Binary, operators
from lab.emulation.places import refusal
from lab.emulation.proxies import proxied
from lab.emulation.values import COMPLEX, INERT, Value, Values, converted, mapped, plain, whole

Opened = tuple[Value, Value, Value]  # a container, a key, and what is there
SEQUENCES = frozenset({list, tuple, dict, str, range})


class Machine(Values):
    add: Binary
    mul: Binary

    def __init__(self, arithmetic: Arithmetic) -> None:
        super().__init__(arithmetic)
        self.calls = Calls(self)
        self.callee = self.calls.callee
        vars(self).update(operators(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Machine, (self.arithmetic,)

    def imaginary(self) -> NoReturn:
        raise refusal(COMPLEX)

    def operand(self, value: Value) -> Value:
        """A value on which Python is about to call a special method."""
        return value if type(value) in INERT else proxied(self.read(value), self.callee)

    def shown(self, value: Value) -> Value:
        """An operand all of whose numbers matter."""
        return self.operand(self.deeply(value))

    def iterable(self, value: Value) -> Value:
        kind = type(value)
        return value if kind is range or kind is tuple or kind is list else self.operand(value)

    # Items.

    def item(self, container: Value, key: Value) -> Value:
        kind = type(container)
        if kind is Array:
            return container[key]
        if kind is list or kind is tuple:
            value = container[key]
        elif kind is dict:  # A key may be a plain float, or one that was read.
            value = container[self._key(container, key)]
        elif kind in ndarrays.JOINERS:
            return ndarrays.join(self, container, key)
        else:
            value = self.operand(container)[key]
        return value if type(value) in INERT else self.read(value)

    def _key(self, table: dict[Value, Value], key: Value) -> Value:
        if isinstance(key, Scalar | float) and key not in table:
            wanted = self.read(key)
            return next(
                (x for x in table if isinstance(x, Scalar | float) and self.read(x) == wanted), key
            )
        return key

    def target(self, container: Value) -> Value:
        """What to store an item into."""
        kind = type(container)
        if kind is list or kind is dict or (kind is Array and not self.outside):
            return container
        if isinstance(container, np.ndarray) and not mirrors.current.get():
            return _Casting(container)  # A closure outlived its call, so no copy is written back.
        container = self.operand(container)
        if isinstance(container, Array | np.ndarray) or type(container).__module__.startswith(
            "pandas"
        ):
            return _Casting(container)
        return container

    def open_item(self, container: Value, key: Value) -> Opened:
        return container, key, self.item(container, key)

    def update_item(self, place: Opened, combine: Binary, value: Value) -> None:
        self.target(place[0])[place[1]] = combine(place[2], value)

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
        else:
            value = self._of_instance(owner, name)
        return value if type(value) in INERT else self.read(value)

    def _of_instance(self, owner: Value, name: str) -> Value:
        found = getattr(type(owner), name, None)
        if isinstance(found, property) and found.fget and self.calls.follows(found.fget):
            return self.callee(found.fget)(owner)
        if isinstance(found, cached_property) and name not in vars(owner):
            owner.__dict__[name] = self.callee(found.func)(owner)
        return getattr(owner, name)

    @cached_property
    def _float_info(self) -> SimpleNamespace:
        return limits.float_info(self)

    def holder(self, owner: Value, name: str) -> Value:
        """What to set an attribute on."""
        found = getattr(type(owner), name, None)
        if isinstance(found, property) and found.fset and self.calls.follows(found.fset):
            return _Setting(MethodType(self.callee(found.fset), owner))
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
    """Sets a property through its rewritten setter."""

    def __init__(self, setter: MethodType) -> None:
        vars(self)["setter"] = setter

    def __setattr__(self, name: str, value: Value) -> None:
        vars(self)["setter"](value)
