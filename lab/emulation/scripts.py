"""Run a whole script in a format, with the modules that lie beside it."""

import ast
import contextlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType

import numpy as np

from lab.emulation.functions import Emulated
from lab.emulation.machine import Machine
from lab.emulation.sources import bind, compiled


def _code(path: str, machine: Machine) -> CodeType:
    text = decode_source(Path(path).read_bytes())
    return bind(compiled(ast.parse(text, path), path, text), machine)


class _Loader(SourceFileLoader):
    machine: Machine

    def get_code(self, fullname: str) -> CodeType:
        return _code(self.path, self.machine)


class _Finder:
    """Rewrites the modules of one folder, so that even their constants are made in the format."""

    def __init__(self, folder: Path, machine: Machine) -> None:
        self.folder, self.machine = folder, machine
        self.loaded: list[str] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        own = self.folder.joinpath(*name.split("."))
        spec = PathFinder.find_spec(name, path)
        if (
            not spec
            or not spec.origin
            or Path(spec.origin) not in (own.with_suffix(".py"), own / "__init__.py")
        ):
            return None
        spec.loader = loader = _Loader(name, spec.origin)
        loader.machine = self.machine
        self.loaded.append(name)
        return spec


def run_script(path: Path, arguments: Sequence[str], machine: Machine) -> None:
    """As `python path arguments`. Afterwards, another run can start afresh."""
    folder = path.resolve().parent
    main, finder = ModuleType("__main__"), _Finder(folder, machine)
    main.__file__ = str(path)
    before = sys.argv, sys.path[:], sys.modules["__main__"]
    sys.argv, sys.modules["__main__"] = [str(path), *arguments], main
    sys.path.insert(0, str(folder))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        with contextlib.chdir("."), np.printoptions():
            Emulated(exec, machine)(_code(str(path), machine), vars(main))
    finally:
        sys.meta_path.remove(finder)
        sys.argv, sys.path[:], sys.modules["__main__"] = before
        for name in finder.loaded:
            sys.modules.pop(name, None)
