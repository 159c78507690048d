"""The `lab` command."""

import click

from lab.cli.experiments import list_experiments, report, run
from lab.cli.explain import explain
from lab.cli.fit import fit
from lab.cli.formats import formats
from lab.cli.grade import grade
from lab.cli.python import python
from lab.experiments._command import Command


class Group(Command, click.Group):
    """Whatever command it holds prints and fails as a `Command` does."""


@click.group(
    cls=Group, commands=[list_experiments, run, report, fit, python, explain, grade, formats]
)
@click.version_option(package_name="precision-lab")
def main() -> None:
    """Precision Lab: how many digits an algorithm loses, and where."""
