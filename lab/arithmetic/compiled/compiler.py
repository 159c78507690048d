"""Compile kernels on first use, and keep them in Numba's cache."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from lab.arithmetic import codes

Function = TypeVar("Function", bound=Callable[..., object])

# No kernel allocates or raises, so they do without Numba's reference counts and zero checks.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def inlined(function: Function) -> Function:
    """Let kernels inline `function`. Python can still call it."""
    return cast("Function", register_jitable(forceinline=True, **OPTIONS)(function))


def shared(function: Function) -> Function:
    """Let kernels call `function`."""
    return cast("Function", register_jitable(**OPTIONS)(function))


def entry_point(function: Function, signature: object, nogil: bool = False) -> Function:
    """Compile `function` for Python to call, without Numba's dispatch on argument types."""
    dispatcher = _compile(numba.njit, function, signature, function.__name__, nogil=nogil)
    return cast("Function", dispatcher.get_overload(dispatcher.signatures[0]))


def function_pointer(function: Callable[..., int], signature: object, name: str) -> int:
    """Compile `function` for other kernels to call, and give its address."""
    return int(_compile(numba.cfunc, function, signature, name).address)


def building_block(function: Function, signature: object) -> Function:
    """Compile `function` for code that is compiled later, and not cached, to inline."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast("Function", _compile(numba.njit, function, signature, function.__name__, **options))


_compiled: list[object] = []  # Machine code lives only as long as its Python object.


def _compile(decorator: Any, function: Any, signature: object, name: str, **options: bool) -> Any:
    # Numba's cache notices changes to the function's own file only, and is keyed by this name.
    function.__qualname__ = f"{name}_{_fingerprint()}"
    with event.install_listener("numba:compile", _Notice()):
        build = partial(decorator, signature, **OPTIONS, **options)
        try:
            try:
                kernel = build(cache=True)(function)
            except (EOFError, UnpicklingError):  # The cache is damaged, so start it afresh.
                FunctionCache(function).flush()
                kernel = build(cache=True)(function)
        except (RuntimeError, OSError):  # There is nowhere to write a cache.
            kernel = build()(function)
    _compiled.append(kernel)
    return kernel


@cache
def _fingerprint() -> str:
    sources = Path(codes.__file__), *sorted(Path(__file__).parent.rglob("*.py"))
    # Numba writes its index before the code, so a second process could load another version's.
    version = numba.__version__.encode()
    return hashlib.sha256(version + b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once in a process."""

    given = False

    def on_start(self, event: object) -> None:
        if not _Notice.given:
            _Notice.given = True
            print("lab: compiling kernels for their first use...", file=sys.stderr)

    def on_end(self, event: object) -> None:
        """Nothing to add."""
