"""Rows for a sweep, from the arrays of a batched fit."""

from collections.abc import Mapping

import pandas as pd

from lab.experiments import Rows


def rows_of(columns: Mapping[str, object]) -> Rows:
    """A row for each member of the batch. A single value is repeated in all."""
    return [dict(row) for _, row in pd.DataFrame(dict(columns)).iterrows()]
