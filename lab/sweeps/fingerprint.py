"""A digest of an object and of all that it can reach, which is the same in every process.

It is the digest of a pickle that nobody loads. cloudpickle writes the data. But it would write a
module's functions and classes as bare names, and would let chance in: the order of a set, a
notebook's temporary file name, the key of a random stream. Those are described here.
"""

import dis
import hashlib
import io
import linecache
import os
import sys
import threading
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType, SimpleNamespace

import cloudpickle
from attrs import asdict

from lab.arithmetic import Arithmetic, Format
from lab.sweeps.inputs import is_installed, is_users, users_modules

IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which only compiled classes have
MEMOISED = type(cache(len))
LOCKS = type(threading.Lock()), type(threading.RLock())
# Python's own entries in a module or a class, some of which come and go.
BOOKKEEPING = {
    "__builtins__", "__cached__", "__loader__", "__path__", "__spec__", "__warningregistry__",
    "__dict__", "__module__", "__weakref__", "__slotnames__", "_abc_impl",
}  # fmt: skip


class UnknownStateError(Exception):
    """There is no telling whether an object has changed."""


class Fingerprints:
    """Call it on a value for its digest."""

    def __init__(self) -> None:
        # An import inside a function leaves only a name, so any text that names a module counts.
        self.modules: dict[str, list[ModuleType]] = {}
        for name, module in sorted(users_modules().items()):
            if {"__file__", "__path__"} & vars(module).keys():
                for word in {name, *name.split(".")}:
                    self.modules.setdefault(word, []).append(module)

    def __call__(self, value: object) -> str:
        try:
            return _digest(value, self.modules)
        except Exception as error:  # An object's own way of pickling can raise anything.
            raise UnknownStateError(f"cannot tell if the trial has changed ({error})") from error


def _digest(value: object, modules: dict[str, list[ModuleType]]) -> str:
    digest = hashlib.sha256()
    _Describer(SimpleNamespace(write=digest.update), modules).dump(value)
    return digest.hexdigest()[:32]


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: object, modules: dict[str, list[ModuleType]]) -> None:
        super().__init__(file)
        self.modules = modules

    def persistent_id(self, value: object) -> object:
        """What to write in place of a value that holds no loop back to itself."""
        if type(value) is str:  # As new bytes, since pickle tells equal strings apart by address.
            return f"'{value}".encode(errors="surrogatepass"), *self.modules.get(value, ())
        if isinstance(value, set | frozenset):
            members = sorted(_digest(member, self.modules) for member in value)
            return type(value), members, getattr(value, "__dict__", None)
        if isinstance(value, CodeType) and value.co_filename:
            # The text says more than the code: 0.1 and 0.10000000000000001 differ in float128.
            last = max(end or 0 for _, end, _, _ in value.co_positions())
            source = linecache.getlines(value.co_filename)[value.co_firstlineno - 1 : last]
            return value.replace(co_filename=""), source
        if isinstance(value, Arithmetic | Format):  # Its settings, and not its random stream.
            return type(value), asdict(value, filter=lambda field, _: field.name != "stream")
        return None

    def reducer_override(self, value: object) -> object:
        parts = _parts(value)
        # As the state of an empty object, the parts may refer back to the value.
        return super().reducer_override(value) if parts is None else (object, (), parts)


def _parts(value: object) -> list[object] | None:
    """What stands for a value, or None if its ordinary pickle will do."""
    if isinstance(value, ModuleType):
        return [value.__name__, _members(value) if is_users(value) else None]
    if isinstance(value, type) and not _in_library(value):
        return [value.__qualname__, type(value), value.__bases__, _members(value)]
    if isinstance(value, FunctionType) and not _in_library(value):
        held = value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)
        return [value.__qualname__, value.__code__, held, _globals(value)]
    if isinstance(value, MEMOISED) or type(value).__module__.startswith("numba."):
        return [type(value), value.__wrapped__] if hasattr(value, "__wrapped__") else None
    if isinstance(value, LOCKS) or (isinstance(value, io.IOBase) and not value.readable()):
        return [type(value)]  # Nothing can be read from it.
    return None


def _in_library(value: type | FunctionType) -> bool:
    """Whether its name says all: it is a library's own, and was not made at run time."""
    if isinstance(value, type) and value.__flags__ & IMMUTABLE:
        return True
    module = sys.modules.get(value.__module__)
    found: object = module
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value and value.__module__ != "__main__" and not is_users(module)


def _members(owner: type | ModuleType) -> dict[str, object]:
    return {name: value for name, value in vars(owner).items() if name not in BOOKKEEPING}


def _globals(function: FunctionType) -> list[object]:
    """The global variables that a user's function can read."""
    space = function.__globals__
    if space.get("__file__") and is_installed(space["__file__"]):
        return []
    codes = list(_nested(function.__code__))
    words = {word for code in codes for word in code.co_names}
    steps = (step for code in codes for step in dis.get_instructions(code))
    names = {step.argval for step in steps if "GLOBAL" in step.opname or step.opname == "LOAD_NAME"}
    if names & {"eval", "exec", "globals"}:
        names = space.keys() - BOOKKEEPING
    return [
        {name: space[name] for name in sorted(names & space.keys())},
        sorted(os.environ.items()) if words & {"environ", "getenv"} else None,
        sys.argv if "argv" in words else None,
    ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
