"""`lab formats`."""

import click


@click.command()
def formats() -> None:
    """Show each format's precision, unit roundoff, digits and range."""
    from tabulate import tabulate

    from lab.arithmetic import FORMATS

    rows = [format.summary() for format in FORMATS.values()]
    click.echo(tabulate(rows, "keys", disable_numparse=True))
