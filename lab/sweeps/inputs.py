"""What a trial depends on outside its own objects: libraries, their settings, and files."""

import decimal
import hashlib
import os
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.metadata import distributions
from pathlib import Path
from types import ModuleType

import gmpy2
import mpmath
import numpy as np

Digests = dict[str, str | None]  # by path; None where there is no file to read

LAB = Path(__file__).resolve().parents[1]
INSTALLED = LAB, Path(sysconfig.get_path("stdlib")).resolve()
SYSTEM = "/proc/", "/sys/"
COMPILED = ".pyc", ".nbi", ".nbc"  # Python's and Numba's caches follow from the sources.
CLOCK_TICK = 2  # seconds between the time stamps of the coarsest file system

_digesting = ContextVar("digesting", default=False)  # Our own reading is not the trial's.


@cache
def is_installed(path: str) -> bool:
    """Whether a file is part of Python, of a library or of the lab, and so of `surroundings`."""
    file = Path(path).resolve()
    packaged = {"site-packages", "dist-packages"} & set(file.parts)
    return bool(packaged) or any(map(file.is_relative_to, INSTALLED))


def is_users(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    names = object.__getattribute__(module, "__dict__")  # A lazy module stays asleep.
    if file := names.get("__file__"):
        return not is_installed(file)
    if "__path__" in names:
        return not all(map(is_installed, names["__path__"]))
    return names.get("__name__", "").partition(".")[0] not in sys.stdlib_module_names


def users_modules() -> dict[str, ModuleType]:
    """The user's imported modules. The running script counts only for what the trial reads."""
    loaded, script = sys.modules.copy(), sys.modules["__main__"]
    return {name: each for name, each in loaded.items() if each is not script and is_users(each)}


def surroundings() -> list[object]:
    """The software, as first met and as it is on disk now, and the settings that change numbers."""
    return [
        (sys.version, _software_at_first(), _software()),
        list(dict.fromkeys(str(Path(folder).resolve()) for folder in sys.path)),
        [getattr(decimal.getcontext(), name) for name in ("prec", "rounding", "Emin", "Emax")],
        [getattr(gmpy2.get_context(), name) for name in ("precision", "round", "emin", "emax")],
        (mpmath.mp.prec, np.geterr()),
    ]


def _software() -> str:
    sources = [digest_of(str(file)) for file in sorted(LAB.rglob("*.py"))]
    # RECORD has a digest of each file that a library installed.
    libraries = {
        each.read_text("RECORD") or f"{each.name} {each.version}" for each in distributions()
    }
    return hashlib.sha256(repr((sources, sorted(libraries))).encode()).hexdigest()


_software_at_first = cache(_software)


def digest_of(path: str) -> str | None:
    """A digest of a file's contents. A large file that has not changed is read only once."""
    file = Path(path).absolute()
    try:
        if not file.is_file():  # Reading a pipe would empty it.
            return None
        status = file.stat()
        changed = max(status.st_mtime, status.st_ctime)
        read = _contents if time.time() - changed > CLOCK_TICK else _contents.__wrapped__
        return read(file, (changed, status.st_ino, status.st_size))
    except OSError:
        return None


@lru_cache(4096)
def _contents(file: Path, version: tuple[float, int, int]) -> str:
    token = _digesting.set(True)
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    finally:
        _digesting.reset(token)


class _Recorder:
    """The files that one trial has read in this process.

    They add up from point to point, since a trial may keep what an earlier point loaded.
    """

    def __init__(self) -> None:
        self.read: Digests = {}
        self.made: set[str] = set()

    def opened(self, path: str, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self.made.add(path)
        elif not flags & os.O_WRONLY and path not in self.made:
            self.read[path] = digest_of(path)


_recorders: dict[str, _Recorder] = {}
_active: list[_Recorder] = []


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if event != "open" or not _active or _digesting.get():
        return
    file, _, flags = arguments
    if isinstance(file, str | bytes | os.PathLike) and isinstance(flags, int):
        path = os.fsdecode(file)
        if not (path.startswith(SYSTEM) or path.endswith(COMPILED) or is_installed(path)):
            for recorder in _active.copy():
                recorder.opened(path, flags)


@cache
def _listen() -> None:
    """Python cannot remove an audit hook, so it is added once, and only if a cache is used."""
    sys.addaudithook(_audit)


@contextmanager
def recording(key: str) -> Iterator[Digests]:
    """Give a dict that, after the block, holds the data files and the user's modules it read."""
    _listen()
    recorder, files = _recorders.setdefault(key, _Recorder()), Digests()
    _active.append(recorder)
    try:
        yield files
    finally:
        _active.remove(recorder)
    sources = filter(None, (vars(module).get("__file__") for module in users_modules().values()))
    files |= {source: digest_of(source) for source in sources} | recorder.read
