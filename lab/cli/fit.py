"""`lab fit`."""

import gc
import io
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from lab.cli.progress import progress
from lab.experiments._command import (
    Command,
    formats_option,
    methods_option,
    out_option,
    require_writable,
)


def _protect_input(file: BinaryIO, out: Path) -> None:
    """Files are compared rather than names, for the sake of links and of `< fit.csv`."""
    try:
        source = os.fstat(file.fileno())
    except io.UnsupportedOperation:  # a stream in memory
        return
    for kind in "csv", "md", "tex", "png", "pdf", "summary.json":
        path = out / f"fit.{kind}"
        if path.exists() and os.path.samestat(source, path.stat()):
            raise ValueError(f"the results would replace the input, {path}; choose another --out")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Python would search a large file's rows for reference cycles again and again."""
    resume = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        yield
    finally:
        resume()


@click.command(cls=Command)
@click.argument("file", type=click.File("rb"))
@click.option(
    "--target", metavar="COLUMN", help="What to predict, by name or number. [default: the last]"
)
@click.option(
    "--features", metavar="A,B", multiple=True, help="What to predict it from. [default: the rest]"
)
@click.option("--degree", type=click.IntRange(1), help="Also use each feature's powers up to this.")
@click.option("--no-intercept", is_flag=True, help="Fit through the origin.")
@click.option("--centre", is_flag=True, help="Subtract each feature's mean.")
@click.option("--standardise", is_flag=True, help="Centre, and divide by the standard deviation.")
@formats_option()
@methods_option("normal", "cgs", "mgs", "householder", "svd")
@out_option(None)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number. [default: 1]")
@click.option("--skip-incomplete", is_flag=True, help="Leave out rows with missing cells.")
@click.option(
    "--header", type=click.IntRange(0), metavar="ROW", help="The header's row; 0 for none."
)
@click.option(
    "--footer",
    type=click.IntRange(0),
    metavar="N",
    help="Rows to leave out at the end; 0 for none.",
)
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."
)
@click.option(
    "--encoding", default="utf-8", show_default=True, help="For example cp1251 or utf-16."
)
def fit(
    file: BinaryIO, formats: tuple[str, ...], methods: tuple[str, ...], out: Path | None,
    as_json: bool, encoding: str, sheet: str | None, decimal: str | None, no_intercept: bool,
    **model: Any,
) -> None:  # fmt: skip
    """How many digits does my regression keep?

    FILE is CSV, TSV, .xlsx, columns of text or one of NIST's .dat files; - reads standard input.
    """
    if out:
        require_writable(out)
        _protect_input(file, out)
    with progress("" if file.isatty() else "Reading the file") as announce:
        from lab.analysis.comparison import compare
        from lab.data.readers.files import read_file
        from lab.data.readers.regression import read_regression
        from lab.fitting.stored import GivenQuotients

        with _without_collecting():
            source = read_file(file, encoding, sheet, decimal)
            regression = read_regression(
                source, intercept=not no_intercept, decimal=decimal, **model
            )
            del source  # as large as the file, and the fits need the room
        for note in regression.notes:
            click.echo(note, err=True)
        given = GivenQuotients(regression.problem)
        scores = compare(given, formats, methods, announce)

        announce("Writing the report")
        from lab.report.regression import FitReport

        report = FitReport(regression.target, regression.names, given(), scores)
        click.echo(report.json() if as_json else report.text())
        if out:
            from lab.report.regression_files import fit_result

            question = f"How many digits does the fit of {regression.target} keep?"
            fit_result(report).save(out, "fit", question, shlex.join(["lab", *sys.argv[1:]]))
            click.echo(f"Saved {out / 'fit'}.md, with its data and plot.", err=True)
