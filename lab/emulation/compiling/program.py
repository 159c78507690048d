"""A program as it is put together: its routines, and the sites at which it calls on Python."""

from collections.abc import Callable
from typing import NamedTuple

from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.programs import Routine, layout
from lab.emulation.compiling.kinds import ArrayOf, Kind, TupleOf, width
from lab.emulation.machine import Machine
from lab.emulation.places import Place, Refused
from lab.emulation.values import Value


class Site(NamedTuple):
    function: Function
    operands: TupleOf
    result: Kind
    place: Place
    lent: bool  # whether its result belongs to the user's own code


class Program:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.routines: list[Routine] = []
        self.sites: list[Site] = []
        self.guards: list[Callable[[], bool]] = []  # what it assumes about globals
        self.memos = self.slots = 0

    def memo(self, kind: Kind) -> int:
        """Set aside a flag and a value in the state."""
        word = layout.MEMOS + self.memos
        self.memos += 1 + width(kind)
        return word

    def slot(self) -> int:
        """Set aside a place for an address that the collector of garbage must know."""
        self.slots += 1
        return self.slots - 1


def with_mirrors(machine: Machine, kind: Kind, value: Value) -> Value:
    """The value with lab arrays for its plain ones. Its plain floats are rounded when used."""
    if isinstance(kind, TupleOf):
        return tuple(with_mirrors(machine, *pair) for pair in zip(kind.parts, value, strict=True))
    return machine.read(value) if isinstance(kind, ArrayOf) else value


def uncompilable(place: Place, reason: object) -> Refused:
    return Refused(
        f"{place.file}, line {place.line}: `{place.text}` cannot be compiled: {reason}. "
        "Leave out compile=True to run it as it is"
    )
