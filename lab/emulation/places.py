"""Where in the user's code something happened, and how to refuse it."""

import sys
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from lab.emulation.sources import origin_of


class Place(NamedTuple):
    file: str
    line: int
    text: str  # the expression that was being computed

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}" if self.line else self.text


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def current_place() -> Place | None:
    """The innermost place in rewritten code. NumPy's own does not count."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if (origin := origin_of(frame.f_code)) and package_of(frame) != "numpy":
            line, last, start, end = next(
                islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
            )
            text = origin.template.lines[frame.f_lineno - 1].encode()
            text = text[start : end if line == last else None] or text
            return Place(
                frame.f_code.co_filename, frame.f_lineno, text.decode(errors="replace").strip()
            )
        frame = frame.f_back
    return None


class Refused(TypeError):
    """Something that cannot run in the format."""

    fault = ""  # the message without its advice


def refusal(reason: str = "would compute outside the format", subject: str = "") -> Refused:
    place = current_place()
    where = f"{place.file}, line {place.line}: " if place else ""
    what = subject or (f"`{place.text}`" if place else "this")
    called = f" (in `{place.text}`)" if subject and place else ""
    error = Refused(
        f"{where}{what} {reason}{called}. To run a function as plain Python on purpose, "
        "wrap it in lab.native"
    )
    error.fault = f"{what} {reason}{called}" + (f", at {place}" if place else "")
    return error
