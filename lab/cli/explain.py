"""`lab explain`."""

import ast
import runpy
import sys
import traceback
from decimal import Decimal
from pathlib import Path

import click

import lab
from lab.cli.progress import progress
from lab.experiments._command import Command, formats_option


@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="FILE.py:FUNCTION")
@click.argument("args", nargs=-1, metavar="[ARG]...")
@formats_option("dec4")
def explain(target: str, args: tuple[str, ...], formats: tuple[str, ...]) -> None:
    """Which line of a function lost the digits?

    Each ARG is a number, or a list such as 1,2,3 or [[1,2],[3,4]].
    """
    filename, _, name = target.rpartition(":")
    path = Path(filename)
    if not filename or not name.isidentifier():
        raise click.UsageError(f"expected FILE.py:FUNCTION, not {target!r}")
    if not path.is_file():
        raise click.UsageError(f"there is no file {filename}")
    arguments = [_argument(text) for text in args]
    sys.path.insert(0, str(path.parent))  # as when Python runs a script
    try:
        with progress(f"Loading {path.name}") as announce:
            function = runpy.run_path(filename, run_name=path.stem).get(name)
            if function is not None:
                for format in formats:
                    announce(f"Following {name} in {format}")
                    click.echo(f"{lab.explain(function, *arguments, arithmetic=format)}\n")
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == filename
        ]
        place = f"{filename}, line {lines[-1]}" if lines else filename
        raise click.ClickException(f"{place}: {type(error).__name__}: {error}") from None
    if function is None:
        raise click.UsageError(f"{filename} has no function called {name}")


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
