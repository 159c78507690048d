"""Turn a script's `run` function into a command, and the options that scripts share."""

import inspect
import io
import math
import re
import runpy
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import click

import lab
from lab.experiments._catalogue import ROOT, Entry, question

if TYPE_CHECKING:
    import pandas as pd

    from lab.report import Result

STANDARD_FORMATS = "bfloat16", "float16", "float32", "float64"  # the four usual formats
Row = dict[str, object]  # one measurement, by column
Rows = Sequence[Mapping[str, object]]  # several measurements, each a `Row`
Function = TypeVar("Function", bound=Callable[..., object])


class Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


class Command(click.Command):
    """A command that prints UTF-8, and reports bad input and file trouble in one line."""

    def main(self, *args: Any, **settings: Any) -> Any:
        # On Windows a pipe or a file gets the local code page, which has no κ and few alphabets.
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **settings)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except ValueError as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if str(error.name).partition(".")[0] != "sklearn":
                raise
            raise click.ClickException(
                "this needs scikit-learn: pip install scikit-learn"
            ) from None


class _CopyOption(click.Option):
    """It names a copy of data that can be downloaded, so a result is remade without it."""


def out_option(default: str | None = "results") -> Decorator:
    kind = click.Path(path_type=Path)
    return click.option(
        "--out",
        type=kind,
        metavar="DIR",
        default=default,
        show_default=True,
        help="Where to write.",
    )


def require_writable(folder: Path) -> None:
    """Fail before the work rather than after it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise click.ClickException(f"cannot write to {folder}: {error.strerror}") from None


def experiment(run: Callable[..., "Result"]) -> click.Command:
    """Make a command of `run`, which computes a `Result`, and save that under the script's name."""
    name = Path(inspect.getfile(run)).stem
    docstring = inspect.cleandoc(run.__globals__["__doc__"] or "")

    def save(out: Path, **options: object) -> None:
        import matplotlib

        require_writable(out)
        started = time.perf_counter()
        with matplotlib.rc_context({"font.size": 13, "axes.titlesize": 15, "lines.linewidth": 2}):
            run(**options).save(out, name, question(name, docstring), _command_line(name, options))
        click.echo(
            f"{out / name}.md, with its data and plot, in {time.perf_counter() - started:.1f} s"
        )

    vars(save).update(vars(run))  # click's options
    return click.command(name, cls=Command, help=docstring)(out_option()(save))


def load(entry: Entry) -> click.Command:
    """A script's command. It is found by its path, so its name may be that of a chapter too."""
    module = ".".join(["lab.experiments", *entry.path.with_suffix("").parts])
    command = runpy.run_path(str(ROOT / entry.path), run_name=module).get("run")
    if not isinstance(command, click.Command):
        raise click.ClickException(f"{ROOT / entry.path} has no function `run` under @experiment")
    return command


def _command_line(name: str, options: Mapping[str, object]) -> str:
    """The command that remakes a result. A data file is named by its kind, not by its path."""
    context, words = click.get_current_context(), ["lab", "run", name]
    for parameter in context.command.params:
        value = options.get(str(parameter.name))
        if isinstance(parameter, _CopyOption):
            continue
        if parameter.name == "data":
            words += ["--data", parameter.metavar or "PATH"]
        elif value is not None and value != parameter.default:
            words += [
                parameter.opts[0],
                ",".join(value) if isinstance(value, tuple) else str(value),
            ]
    return shlex.join(words)


def list_option(
    name: str, default: Sequence[str], check: Callable[[str], str], help: str
) -> Decorator:
    def callback(
        context: click.Context, parameter: click.Parameter, given: Sequence[str]
    ) -> tuple[str, ...]:
        words = (word.strip() for text in given for word in re.split(r",(?![^(]*\))", text))
        try:
            return tuple(dict.fromkeys(map(check, words)))
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(
        f"--{name}", f"{name}s", metavar="NAME", multiple=True, default=tuple(default),
        show_default=True, callback=callback, help=f"{help} Repeat it, or use commas.",
    )  # fmt: skip


def formats_option(*default: str) -> Decorator:
    """Add `--format`, which gives `run` its `formats`: those named, or else `STANDARD_FORMATS`."""

    def check(name: str) -> str:
        from lab.arithmetic import as_arithmetic

        return str(as_arithmetic(name))

    help = "An arithmetic, such as dec4 or float16:rounding=up."
    return list_option("format", default or STANDARD_FORMATS, check, help)


def methods_option(*default: str) -> Decorator:
    """Add `--method`, which gives `run` its `methods`. It takes these, and any of the lab's."""

    def check(name: str) -> str:
        from lab.fitting.problem import METHOD_NAMES

        known = dict.fromkeys([*default, *METHOD_NAMES])
        if name not in known:
            raise ValueError(f"unknown method {name!r}; choose from {', '.join(known)}")
        return name

    return list_option("method", default, check, "A least-squares method.")


def number_option(name: str, default: float, low: float, high: float, help: str) -> Decorator:
    """Add `--name`, a number between limits. It is an integer if its default is."""

    def callback(context: click.Context, parameter: click.Parameter, value: float) -> float:
        if math.isnan(value):
            raise click.BadParameter("nan is not a number")
        return value

    kind = (
        click.IntRange(int(low), int(high))
        if isinstance(default, int)
        else click.FloatRange(low, high)
    )
    return click.option(
        f"--{name}", default=default, type=kind, show_default=True, callback=callback, help=help
    )


def seeds_option(default: int) -> Decorator:
    """Add `--seeds`, the number of random problems at each point."""
    return number_option("seeds", default, 1, 1000, "Random problems at each point.")


# Add `--data`, which gives `run` its `data`: the path of California Housing, or None.
housing_option = click.option(
    "--data",
    cls=_CopyOption,
    metavar="california_housing.csv",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The data as a CSV file. Without it, scikit-learn downloads them.",
)


def measure(trial: Callable[..., Row | Rows], **grid: Iterable[object]) -> "pd.DataFrame":
    """A `lab.sweep` over the keywords' values, in which no trial may raise."""
    return lab.sweep(trial, grid, errors="raise")
