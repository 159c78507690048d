"""What `lab grade` saves: a page of feedback for each file, and a table of them all."""

from __future__ import annotations

import csv
import math
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO, StringIO
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from lab.report import escaping

if TYPE_CHECKING:
    from lab.analysis.grading.report import Grade


class Figures(NamedTuple):
    """A file's row of grades.csv."""

    verdict: str
    inputs: int | None
    passed: int | None
    worst_in_u: float | None  # of the errors that are judged
    slope: float | None
    library_calls: str
    reason: str


def figures(grade: Grade) -> Figures:
    errors = [x.errors.judged / grade.arithmetic.u for x in grade.scored]
    return Figures(
        grade.verdict,
        len(errors) or None,
        sum(x.passed for x in grade.scored) if errors else None,
        float(f"{max(errors):.3g}") if errors else None,
        None if math.isnan(grade.slope) else round(grade.slope, 2),
        " ".join(grade.library_calls),
        grade.reason,
    )


def grades_csv(rows: Iterable[tuple[str, Figures, str]]) -> str:
    """From each file's name, its figures and the name of its page."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["file", *Figures._fields, "page"])
    for file, found, page in rows:
        cells = (escaping.one_line(x) if isinstance(x, str) else x for x in (file, *found, page))
        writer.writerow(map(escaping.csv, cells))
    return text.getvalue()


def plot(grade: Grade) -> bytes:
    """The error against κ, beside u κ and u κ², as SVG."""
    kappas, errors = np.array(grade.curve).T
    u, ends = grade.arithmetic.u, np.array([1, 2 * kappas.max()])
    figure = Figure((7, 3.8))
    ax = figure.add_axes((0.11, 0.14, 0.66, 0.82))
    ax.loglog(ends, u * ends**2, "k:", label="u κ²")
    ax.loglog(ends, u * ends, "k--", label="u κ")
    shown, answered = errors.clip(u / 30, 10), np.isfinite(errors)
    ax.plot(kappas[answered], shown[answered], "o-", label="your error")
    if not answered.all():
        ax.plot(kappas[~answered], shown[~answered], "x", label="no answer")
    ax.set(xlabel="condition number κ", ylabel="error", xlim=ends, ylim=(u / 60, 20))
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    figure.savefig(image := BytesIO(), format="svg", metadata={"Date": None})
    return image.getvalue()


def page(file: str, grade: Grade) -> str:
    """One file that needs no other, to send to the student."""
    environment = Environment(
        loader=PackageLoader("lab.report.web"), autoescape=True, trim_blocks=True
    )
    return environment.get_template("feedback.html").render(
        file=escaping.one_line(file),
        grade=grade,
        remarks=map(escaping.one_line, grade.remarks()),
        plot=b64encode(plot(grade)).decode() if grade.curve else "",
    )
