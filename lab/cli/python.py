"""`lab python`."""

import ast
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
    for i, format in enumerate(formats):
        if formats[1:]:
            click.echo("\n" * bool(i) + f"== {format} ==")
        status = _run(script, args, format) or status
        if pyplot := sys.modules.get("matplotlib.pyplot"):  # The next run starts on a new figure.
            pyplot.close("all")
    sys.exit(status)


def _run(script: Path, args: tuple[str, ...], format: str) -> int:
    from lab.arithmetic import as_arithmetic
    from lab.emulation.machine import Machine
    from lab.emulation.scripts import run_script

    machine = Machine(as_arithmetic(format))
    ending: object = None  # what `sys.exit` takes: a status, or else a message
    try:
        run_script(script, args, machine)
    except SystemExit as end:
        ending = end.code
    except BrokenPipeError:
        raise
    except Exception as error:
        ending = _own_traceback(error).rstrip()
    sys.stdout.flush()
    sys.stderr.flush()
    if machine.outside:
        places = "; ".join(dict.fromkeys(map(str, machine.outside)))
        click.echo(f"Note: this run left {format} on purpose, at {places}.", err=True)
    if isinstance(ending, int | None):
        return ending or 0
    click.echo(ending, err=True)
    return 1


def _own_traceback(error: Exception) -> str:
    """As Python shows the script's error, without the lab's own frames."""
    report, home = traceback.TracebackException.from_exception(error), Path(lab.__file__).parent
    part: traceback.TracebackException | None = report
    while part:
        part.stack[:] = [
            frame
            for frame in part.stack
            if not Path(frame.filename).is_relative_to(home) and frame.filename != ast.__file__
        ]
        part = part.__cause__ or part.__context__
    return "".join(report.format())
