"""`lab python`."""

import sys
import traceback
from pathlib import Path

import click

import lab
from lab.experiments._command import Command, formats_option


@click.command(cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("args", nargs=-1, type=click.UNPROCESSED, metavar="[ARG]...")
@formats_option("dec4")
def python(script: Path, args: tuple[str, ...], formats: tuple[str, ...]) -> None:
    """Run a Python script, unchanged, with every float in another format.

    Each ARG goes to the script. Put -- before any that would be taken for this command's own.
    """
    status = 0
    for format in formats:
        if formats[1:]:
            click.echo(f"{chr(10) * (format != formats[0])}== {format} ==")
        status = _run(script, args, format) or status
        if pyplot := sys.modules.get("matplotlib.pyplot"):  # The next run starts on a new figure.
            pyplot.close("all")
    sys.exit(status)


def _run(script: Path, args: tuple[str, ...], format: str) -> int:
    from lab.emulation.scripts import run_script

    try:
        outside = run_script(script, args, format)
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        click.echo(end.code, err=True)
        return 1
    except BrokenPipeError:
        raise
    except Exception as error:
        sys.stdout.flush()
        click.echo(_own_traceback(error), err=True, nl=False)
        return 1
    sys.stdout.flush()
    if outside:
        places = "; ".join(dict.fromkeys(map(str, outside)))
        click.echo(f"Note: this run left {format} on purpose, at {places}.", err=True)
    return 0


def _own_traceback(error: Exception) -> str:
    """As Python shows the script's error, without the lab's own frames."""
    report, home = traceback.TracebackException.from_exception(error), Path(lab.__file__).parent
    part: traceback.TracebackException | None = report
    while part:
        part.stack[:] = [
            frame
            for frame in part.stack
            if not Path(frame.filename).is_relative_to(home)
            and not frame.filename.endswith("ast.py")
        ]
        part = part.__cause__ or part.__context__
    return "".join(report.format())
