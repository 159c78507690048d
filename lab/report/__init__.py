"""Tables, plots and the HTML page."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Result", "Table", "colour", "curves", "digits_table", "legend", "panels"]

if TYPE_CHECKING:
    from lab.report.plots import colour, curves, legend, panels
    from lab.report.result import Result
    from lab.report.tables import Table, digits_table
else:  # Names are imported on first use, for a quick `lab fit`.

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'lab.report' has no attribute {name!r}")
        home = {"Result": "result", "Table": "tables", "digits_table": "tables"}.get(name, "plots")
        return getattr(import_module(f"lab.report.{home}"), name)


def __dir__() -> list[str]:
    return __all__
