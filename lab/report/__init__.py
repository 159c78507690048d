"""Tables, plots and the HTML page."""

from lab.report.plots import colour, curves, legend, panels
from lab.report.result import Result
from lab.report.tables import Table, digits_table

__all__ = ["Result", "Table", "colour", "curves", "digits_table", "legend", "panels"]
