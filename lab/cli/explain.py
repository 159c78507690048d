"""`lab explain`."""

import ast
import re
import runpy
import sys
import traceback
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

import lab
from lab.cli.progress import progress
from lab.experiments._command import Command, formats_option
from lab.files import write_whole

if TYPE_CHECKING:
    from lab.analysis.scanning import Scan


@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="FILE.py:FUNCTION")
@click.argument("args", nargs=-1, metavar="[ARG]...")
@formats_option("dec4")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Save the plot of a scan: a .png or .pdf file, or a folder for both and a .csv.",
)
def explain(target: str, args: tuple[str, ...], formats: tuple[str, ...], out: Path | None) -> None:
    """Is the problem or the algorithm at fault, and which line lost the digits?

    Each ARG is a number, or a list such as 1,2,3 or [[1,2],[3,4]]. Write NAME=ARG for a keyword.
    A range such as 1e-12..1 is scanned for the worst input, by default in float32.
    """
    filename, _, name = target.rpartition(":")
    path = Path(filename)
    if not filename or not name.isidentifier():
        raise click.UsageError(f"expected FILE.py:FUNCTION, not {target!r}")
    if not path.is_file():
        raise click.UsageError(f"there is no file {filename}")
    parts = [re.split(r"^([^\W\d]\w*)=", text) for text in args]
    plain = [_range_or_argument(text) for text, *keyword in parts if not keyword]
    named = {part[1]: _range_or_argument(part[2]) for part in parts if part[1:]}
    scans = any(isinstance(x, tuple) for x in (*plain, *named.values()))
    if out and not scans:
        raise click.UsageError("--out saves the plot of a scan, so give a range such as 1e-12..1")
    if (
        scans
        and click.get_current_context().get_parameter_source("formats") is ParameterSource.DEFAULT
    ):
        formats = ("float32",)

    sys.path.insert(0, str(path.parent))  # as when Python runs a script
    found = []
    try:
        with progress(f"Loading {path.name}") as announce:
            function = runpy.run_path(filename, run_name=path.stem).get(name)
            for format in formats if function is not None else ():
                announce(f"Following {name} in {format}")
                follow: Callable[..., Scan] = lab.scan if scans else lab.explain  # type: ignore[assignment]
                found.append(follow(function, *plain, arithmetic=format, **named))
    except Exception as error:
        for note in getattr(error, "__notes__", ()):
            click.echo(f"{note.strip()}\n")
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == filename
        ]
        place = f"{filename}, line {lines[-1]}" if lines else filename
        raise click.ClickException(f"{place}: {type(error).__name__}: {error}") from None
    if function is None:
        raise click.UsageError(f"{filename} has no function called {name}")
    click.echo("\n\n".join(map(str, found)))
    if out:
        _save(dict(zip(formats, found, strict=True)), out, name)


def _save(scans: dict[str, "Scan"], out: Path, name: str) -> None:
    import pandas as pd

    from lab.report import panels
    from lab.report.pictures import pictures

    figure, axes = panels(len(scans))
    for scan, ax in zip(scans.values(), axes, strict=True):
        scan.plot(ax)
    images, kind = pictures(figure), out.suffix[1:].lower()
    files: dict[str, str | bytes] = {f"{name}_scan.{kind}": image for kind, image in images.items()}
    table = pd.concat({format: scan.table for format, scan in scans.items()}, names=["format"])
    files[f"{name}_scan.csv"] = table.droplevel(1).to_csv(lineterminator="\n")
    if kind in images:
        out, files = out.parent, {out.name: images[kind]}
    write_whole(out, files)
    click.echo(f"Wrote {', '.join(str(out / file) for file in files)}")


def _range_or_argument(text: str) -> object:
    if ".." not in text or text[0] in "'\"":
        return _argument(text)
    try:
        low, high = (int(x) if x.lstrip("-").isdigit() else float(x) for x in text.split(".."))
    except ValueError:
        raise click.UsageError(f"expected a range such as 1e-12..1, not {text!r}") from None
    return low, high


def _argument(text: str) -> object:
    """Decimals are kept as they were typed, so that they are rounded only once."""

    def read(node: ast.expr) -> object:
        if isinstance(node, ast.List | ast.Tuple):
            return [read(part) for part in node.elts]
        value = ast.literal_eval(node)
        return (
            Decimal(str(ast.get_source_segment(text, node))) if isinstance(value, float) else value
        )

    try:
        return read(ast.parse(text := text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        raise click.UsageError(
            f"{text!r} is neither a number, a list of numbers nor an option"
        ) from None
