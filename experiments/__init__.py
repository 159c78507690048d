"""One question for each script, in a folder for each chapter, and what a script needs to ask it."""

from lab.experiments._catalogue import catalogue
from lab.experiments._command import (
    STANDARD_FORMATS,
    Row,
    Rows,
    experiment,
    formats_option,
    housing_option,
    measure,
    methods_option,
    number_option,
    seeds_option,
)

__all__ = [
    "STANDARD_FORMATS", "Row", "Rows", "catalogue", "experiment", "formats_option",
    "housing_option", "measure", "methods_option", "number_option", "seeds_option",
]  # fmt: skip
