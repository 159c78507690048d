"""California Housing: 20,640 districts of the 1990 US census (Pace and Barry, 1997)."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np

from lab.data.portable import Floats
from lab.data.readers.files import read_text
from lab.data.readers.rows import split_table
from lab.data.readers.sheets import read_sheet

FEATURES = (
    "MedInc",
    "HouseAge",
    "AveRooms",
    "AveBedrms",
    "Population",
    "AveOccup",
    "Latitude",
    "Longitude",
)
TARGET = "MedHouseVal"
FEWEST_ROWS = 100


@cache
def load_housing(path: Path | None = None) -> tuple[Floats, Floats]:
    """The eight features and the target, from a CSV file or through scikit-learn."""
    if path is None:
        from sklearn.datasets import fetch_california_housing

        try:
            with warnings.catch_warnings(action="ignore"):  # It warns before its second try.
                return fetch_california_housing(return_X_y=True, n_retries=1, delay=0.1)  # type: ignore[no-any-return]
        except OSError:
            raise ValueError(
                "cannot download California Housing; give a copy with DATA=file.csv or --data"
            ) from None
    with path.open("rb") as file:
        sheet = read_sheet(split_table(read_text(file)))
    table = np.array(sheet.numbers([sheet.find(name) for name in (*FEATURES, TARGET)]), float).T
    if len(table) < FEWEST_ROWS:
        raise ValueError(f"{path} has {len(table)} rows, and the experiments need {FEWEST_ROWS}")
    return table[:, :-1], table[:, -1]
