"""NIST's Statistical Reference Datasets for linear regression, in their .dat layout."""

import re
from decimal import Decimal
from typing import NamedTuple

from lab.data.readers.rows import SPACES, split_rows
from lab.data.readers.sheets import Sheet, rectangular

PARAMETER = re.compile(r"^ *B(\d+) +([-+]?[\d.]+(?:E[-+]?\d+)?) +[-+.\dE]+ *$", re.MULTILINE)
COLUMNS = re.compile(r"^Data:[ \t]+(y(?:[ \t]+x\d*)+)[ \t]*$", re.MULTILINE)


class Certified(NamedTuple):
    sheet: Sheet
    degree: int
    intercept: bool
    coefficients: list[Decimal]


def is_nist(text: str) -> bool:
    return "NIST/ITL StRD" in text[:1000]


def read_nist(text: str) -> Certified:
    """The columns and the list of parameters give the model, since a header can misname it."""
    text = "\n".join(text.splitlines())
    parameters, columns = dict(PARAMETER.findall(text.expandtabs())), COLUMNS.search(text)
    if not parameters or not columns:
        raise ValueError(
            "a NIST file for linear regression needs certified parameters B0, B1, ... "
            "and a line `Data: y x`; this one lacks them"
        )
    names, start = columns[1].split(), text.count("\n", 0, columns.end()) + 1
    rows = list(split_rows([""] * (start - 1) + text[columns.end() :].split("\n"), SPACES))
    sheet = rectangular(names, rows, SPACES)
    stated = re.search(r"(\d+) +Observations", text)
    if stated and int(stated[1]) != len(rows):
        raise ValueError(f"the header promises {stated[1]} observations, but there are {len(rows)}")
    intercept = "0" in parameters
    degree, spare = divmod(len(parameters) - intercept, len(names) - 1)
    if spare or not degree:
        raise ValueError(f"{len(parameters)} parameters do not suit {len(names) - 1} predictors")
    return Certified(sheet, degree, intercept, list(map(Decimal, parameters.values())))
