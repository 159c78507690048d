"""`lab list`, `lab run` and `lab report`."""

from pathlib import Path

import click

from lab.experiments import catalogue
from lab.experiments._command import Command, load, out_option, require_writable


@click.command("list", cls=Command)
def list_experiments() -> None:
    """List the experiments and their questions."""
    entries = catalogue().values()
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        note = " (takes --data)" if entry.needs_data else ""
        click.echo(f"{entry.name:<{width}}  {entry.question}{note}")


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="NAME... [--out DIR] [OPTIONS]")
@click.pass_context
def run(context: click.Context, words: tuple[str, ...]) -> None:
    """Run experiments, and save their tables and plots.

    `lab list` names them, and `lab run NAME --help` shows the options of one. With several
    names, each option goes to the experiments that have it.
    """
    names, options = _split(words)
    if not names:
        if "--help" not in words:
            raise click.UsageError("name at least one experiment; `lab list` shows them")
        click.echo(context.get_help())
        return
    if unknown := [name for name in names if name not in catalogue()]:
        raise click.UsageError(f"there is no experiment {unknown[0]!r}; `lab list` shows them")
    commands = [load(catalogue()[name]) for name in dict.fromkeys(names)]
    flags = [
        {flag for each in command.get_params(context) for flag in each.opts} for command in commands
    ]
    anyone = set().union(*flags)

    def arguments(own: set[str]) -> list[str]:
        """An option that no experiment has goes to each, so that click explains it."""
        return [
            word for flag, given in options if flag in own or flag not in anyone for word in given
        ]

    # Every option is checked before any work starts.
    ready = [
        command.make_context(f"run {command.name}", arguments(own), context.parent)
        for command, own in zip(commands, flags, strict=True)
    ]
    for each in ready:
        with each:
            each.command.invoke(each)


def _split(words: tuple[str, ...]) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """The names, and each option's flag with its words. Every option but --help takes a value."""
    names, options, rest = [], [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            names.append(word)
        elif word == "--help" or "=" in word or (value := next(rest, None)) is None:
            options.append((word.partition("=")[0], [word]))
        else:
            options.append((word, [word, value]))
    return names, options


@click.command(cls=Command)
@out_option()
def report(out: Path) -> None:
    """Write index.html: one offline page with the results that are in DIR."""
    from lab.report.page import write_page

    require_writable(out)
    click.echo(write_page(out, catalogue().values()))
