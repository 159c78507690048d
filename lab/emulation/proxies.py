"""Python calls special methods itself. A proxy makes it call a class's rewritten ones."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType

from lab.arithmetic.arrays.signatures import Function
from lab.emulation.packages import is_followed
from lab.emulation.rewriting import OPERATORS
from lab.emulation.values import Value

_OTHERS = """
    neg pos abs invert divmod rdivmod round trunc floor ceil lt le gt ge eq ne bool len contains
    getitem setitem delitem iter next reversed enter exit str repr format int index hash
"""
_ARITHMETIC = [form + name for name in OPERATORS.values() for form in ("", "r", "i")]
SPECIAL = [f"__{name}__" for name in (*_ARITHMETIC, *_OTHERS.split())]
DERIVED = ("__str__", "__format__", "__ne__")  # `object` makes these from the others.


class Proxy:
    __slots__ = ("callee", "subject")
    __array_ufunc__ = None  # Arrays leave their operators to it.

    def __init__(self, subject: Value, callee: Callable[[Value], Function]) -> None:
        self.subject, self.callee = subject, callee


def unwrapped(value: Value) -> Value:
    return value.subject if isinstance(value, Proxy) else value


def _forwarding(name: str) -> Function:
    def method(self: Proxy, *args: Value) -> Value:
        result = self.callee(getattr(self.subject, name))(*map(unwrapped, args))
        # Python goes on to call `__next__` on the result.
        return proxied(result, self.callee) if name in ("__iter__", "__reversed__") else result

    return method


@lru_cache(maxsize=1024)
def _proxy_class(kind: type) -> type[Proxy] | None:
    found = {name: inspect.getattr_static(kind, name, None) for name in SPECIAL}
    present = [
        name
        for name in SPECIAL
        if found[name]
        and any(name in vars(c) for c in kind.__mro__)
        and not (name in DERIVED and found[name] is vars(object)[name])
    ]
    if not any(
        isinstance(found[name], FunctionType) and is_followed(found[name]) for name in present
    ):
        return None
    return type(kind.__name__, (Proxy,), {name: _forwarding(name) for name in present})


def proxied(value: Value, callee: Callable[[Value], Function]) -> Value:
    """The value itself, unless its class has special methods that must be followed."""
    proxy = _proxy_class(value.__class__)
    return proxy(value, callee) if proxy else value
