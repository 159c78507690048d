"""Let a higher layer supply NumPy functions for lab arrays, which the lowest layer dispatches."""

from collections.abc import Callable, Mapping

Table = Mapping[Callable[..., object], Callable[..., object]]

# Each gives a table from NumPy's functions to the lab's. It is called only when one is needed.
suppliers: list[Callable[[], Table]] = []


def implementation_of(function: Callable[..., object]) -> Callable[..., object] | None:
    tables = (supply() for supply in suppliers)
    return next((table[function] for table in tables if function in table), None)
