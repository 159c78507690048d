"""`lab list`, `lab run` and `lab report`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from lab.cli.progress import progress
from lab.experiments import catalogue
from lab.experiments._catalogue import TOUR
from lab.experiments._command import Command, load, out_option, require_writable


class Option(NamedTuple):
    flag: str
    value: str | None = None

    def __str__(self) -> str:
        return self.flag if self.value is None else f"{self.flag}={self.value}"


@click.command("list", cls=Command)
def list_experiments() -> None:
    """List the experiments and their questions."""
    entries = catalogue().values()
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        note = " (takes --data)" if entry.needs_data else ""
        click.echo(f"{entry.name:<{width}}  {entry.question}{note}")


@click.command(
    cls=Command, add_help_option=False, context_settings={"ignore_unknown_options": True}
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Run every experiment that needs no data file, and write the page. "
    "Each --data PATH adds those that read it.",
)
@click.argument("words", nargs=-1, metavar="NAME... [--out DIR] [OPTIONS]")
@click.pass_context
def run(context: click.Context, everything: bool, words: tuple[str, ...]) -> None:
    """Run experiments, and save their tables and plots.

    `lab list` names them, and `lab run NAME --help` shows the options of one. With several
    names, each option goes to the experiments that have it.
    """
    names, options = _split(words)
    if not names and "--help" in words:
        click.echo(context.get_help())
        return
    if bool(names) == everything:
        raise click.UsageError("either name at least one experiment from `lab list`, or say --all")
    if unknown := [name for name in names if name not in catalogue()]:
        raise click.UsageError(f"there is no experiment {unknown[0]!r}; `lab list` shows them")
    with progress("Loading the experiments") as announce:
        if everything:
            _run_all(_checked(context, _every_job(options)), announce)
        else:
            jobs = {load(catalogue()[name]): options for name in dict.fromkeys(names)}
            for each in _announced(_checked(context, jobs), announce):
                _run_one(each)


def _split(words: tuple[str, ...]) -> tuple[list[str], list[Option]]:
    """The names and the options. Every option but --help takes a value."""
    names, options, rest = [], [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            names.append(word)
        elif "=" in word:
            options.append(Option(*word.split("=", 1)))
        else:
            options.append(Option(word, None if word == "--help" else next(rest, None)))
    return names, options


def _every_job(options: list[Option]) -> dict[click.Command, list[Option]]:
    """The experiments that need no data, and those whose --data takes one of the paths given."""
    paths = [option for option in options if option.flag == "--data"]
    others = [option for option in options if option not in paths]
    jobs = {load(entry): others for entry in catalogue().values() if not entry.needs_data}
    commands = [load(entry) for entry in catalogue().values() if entry.needs_data and paths]
    for path in paths:
        if not (readers := [command for command in commands if _reads(command, path.value)]):
            raise click.UsageError(f"--data needs a file or folder that exists, not {path.value!r}")
        jobs |= {command: [*others, path] for command in readers}
    return jobs


def _reads(command: click.Command, path: str | None) -> bool:
    try:
        return any(each.type(path) for each in command.params if each.name == "data")
    except click.BadParameter:
        return False


def _checked(
    context: click.Context, jobs: dict[click.Command, list[Option]]
) -> list[click.Context]:
    """Each command with the options that it has, all checked before any work starts."""
    flags = {
        command: {flag for each in command.get_params(context) for flag in each.opts}
        for command in jobs
    }
    anyone, ready = set().union(*flags.values()), []
    for command, options in jobs.items():
        # An option that no experiment has goes to each, so that click explains it.
        own = (each for each in options if each.flag in flags[command] or each.flag not in anyone)
        words = list(map(str, own))
        ready.append(command.make_context(f"run {command.name}", words, context.parent))
    return ready


def _announced(
    ready: list[click.Context], announce: Callable[[str], None]
) -> Iterator[click.Context]:
    for number, each in enumerate(ready, 1):
        announce(f"Experiment {number} of {len(ready)}: {each.command.name}")
        yield each


def _run_one(ready: click.Context) -> None:
    with ready:
        ready.command.invoke(ready)


def _run_all(ready: list[click.Context], announce: Callable[[str], None]) -> None:
    """An experiment that cannot run costs neither the others nor the page."""
    out, failed = ready[0].params["out"], []
    require_writable(out)
    for each in _announced(ready, announce):
        try:
            _run_one(each)
        except click.ClickException as error:
            click.echo(f"{each.command.name}: {error.format_message()}", err=True)
            failed.append(str(each.command.name))
    announce("Writing the page")
    _write_page(out)
    if failed:
        raise click.ClickException(f"could not run {', '.join(failed)}")


@click.command(cls=Command)
@out_option()
def report(out: Path) -> None:
    """Write index.html: one offline page with the results that are in DIR."""
    require_writable(out)
    with progress("Writing the page"):
        _write_page(out)


def _write_page(out: Path) -> None:
    from lab.report.web.page import Heading, write_page

    headings = (
        Heading(
            name=entry.name,
            question=entry.question,
            chapter=entry.chapter,
            topic=entry.topic,
            section=entry.section,
            on_tour=entry.name in TOUR,
            command=f"lab run {entry.name}"
            + " --data PATH" * (entry.needs_data and not entry.housing),
            source=entry.source,
        )
        for entry in catalogue().values()
    )
    click.echo(write_page(out, headings))
