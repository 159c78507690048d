"""`lab grade`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from lab.analysis.grading import problems
from lab.cli.progress import progress
from lab.experiments._command import Command, number_option, out_option, require_writable
from lab.files import write_whole

TABLE = "grades.csv"


@click.command(cls=Command)
@click.argument("problem", type=click.Choice(problems.NAMES))
@click.argument(
    "files",
    nargs=-1,
    required=True,
    metavar="FILE...",
    type=click.Path(exists=True, dir_okay=False),
)
@click.option("--function", required=True, metavar="NAME", help="The function in each file.")
@out_option("grades")
@click.option(
    "--format", default="float32", show_default=True, metavar="NAME", help="The arithmetic."
)
@number_option("seconds", 30.0, 0.1, 1e6, "The time limit for each file.")
@number_option("seed", 0, 0, 2**32, "Another seed gives other inputs.")
def grade(
    problem: str,
    files: tuple[str, ...],
    function: str,
    out: Path,
    format: str,
    seconds: float,
    seed: int,
) -> None:
    """Mark a class: is the function in each Python file a stable algorithm?

    It writes grades.csv, and a page of feedback for each file.

    This runs the files, with all your rights. It is no sandbox, so mark files that you do not
    trust in a container or a virtual machine.
    """
    files = tuple(dict.fromkeys(files))
    pages = _page_names(files)
    outputs = {(out / name).resolve() for name in (TABLE, *pages)}
    if clash := next((file for file in files if Path(file).resolve() in outputs), None):
        raise click.UsageError(f"the results would replace {clash}; choose another --out")
    with progress("Starting") as announce:
        from joblib import cpu_count

        from lab.analysis.grading.verdicts import why_unfit
        from lab.arithmetic import as_arithmetic
        from lab.cli.marking import Task, mark
        from lab.report import escaping
        from lab.report.web import feedback

        if reason := why_unfit(as_arithmetic(format)):
            raise click.ClickException(reason)
        require_writable(out)
        task, done = Task(problem, function, format, seed, seconds), {}
        with closing(mark(files, task, cpu_count())) as marks:
            announce("Marking")
            for i, (figures, page) in marks:
                done[i] = figures
                write_whole(out, {pages[i]: page.encode(errors="backslashreplace")})
                name = escaping.one_line(files[i])
                click.echo(f"[{len(done)}/{len(files)}] {name}: {figures.verdict}")
    rows = ((files[i], done[i], pages[i]) for i in sorted(done))
    write_whole(out, {TABLE: feedback.grades_csv(rows)})
    counts = Counter(figures.verdict for figures in done.values()).most_common()
    click.echo(f"{', '.join(f'{n} {verdict}' for verdict, n in counts)}. See {out / TABLE}.")


def _page_names(files: Sequence[str]) -> list[str]:
    """ann/hw.py and bob/hw.py get ann-hw.html and bob-hw.html. No two differ only in case."""
    paths = [Path(file).resolve() for file in files]
    common = os.path.commonpath([path.parent for path in paths])
    names: dict[str, str] = {}
    for path in paths:
        words = "-".join(path.relative_to(common).with_suffix("").parts)
        name = stem = re.sub(r"^\W|[^\w.-]", "_", words[:50])
        count = 1
        while name.casefold() in names:
            name = f"{stem}-{(count := count + 1)}"
        names[name.casefold()] = f"{name}.html"
    return list(names.values())
