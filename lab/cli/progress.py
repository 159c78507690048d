"""A line on the terminal that says what a slow command is doing, and for how long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO, cast

DELAY, TICK = 0.5, 0.25  # seconds of silence before the line appears, and between its updates


class _Line:
    def __init__(self, task: str, terminal: TextIO) -> None:
        self.task, self.terminal = task, terminal
        self.started = self.last_output = time.monotonic()
        self.width, self.is_free = 0, True
        self.lock, self.finished = threading.RLock(), threading.Event()

    def name(self, task: str) -> None:
        self.task = task

    def draw(self, text: str) -> None:
        if text or self.width:
            print(f"\r{text:{self.width}}\r", end="", file=self.terminal, flush=True)
            self.width = len(text)

    def tick(self) -> None:
        while not self.finished.wait(TICK):
            with self.lock:
                now = time.monotonic()
                if self.task and self.is_free and now - self.last_output > DELAY:
                    self.draw(f"{self.task[:60]}... {now - self.started:.0f} s")


class _Sharing:
    """A stream that wipes the line before it writes, so that the two never mix."""

    def __init__(self, stream: TextIO, line: _Line) -> None:
        self._stream, self._line = stream, line

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._line.lock:
            self._line.draw("")
            count = self._stream.write(text)
            if text:  # An unfinished line, such as a sweep's own bar, is left alone.
                self._line.is_free = text.endswith(("\n", "\r"))
                self._line.last_output = time.monotonic()
            return count


@contextmanager
def progress(task: str) -> Iterator[Callable[[str], None]]:
    """Show `task` if stderr is a terminal. Gives a function that names the next task."""
    line = _Line(task, sys.stderr)
    if not sys.stderr.isatty():
        yield line.name
        return
    out, err = (
        cast(TextIO, _Sharing(stream, line)) if stream.isatty() else stream
        for stream in (sys.stdout, sys.stderr)
    )
    ticker = threading.Thread(target=line.tick, daemon=True)
    ticker.start()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield line.name
    finally:
        line.finished.set()
        ticker.join()
        line.draw("")
