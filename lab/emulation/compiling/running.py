"""Compile a function for the kinds of its arguments, and run it."""

import inspect
from collections.abc import Callable
from types import FunctionType

import numpy as np

from lab.arithmetic.programs import Processor, Routine, layout, linked
from lab.emulation.compiling.kinds import Kind, TupleOf, Unfit, blank, kind_of, width
from lab.emulation.compiling.memory import Memory
from lab.emulation.compiling.program import Program, uncompilable, with_mirrors
from lab.emulation.compiling.statements import Translation
from lab.emulation.machine import Machine
from lab.emulation.places import Place, Refused
from lab.emulation.values import Value

REMEMBERED = 32


class Version:
    """A function as it was compiled for arguments of certain kinds."""

    def __init__(self, function: FunctionType, machine: Machine, arguments: TupleOf) -> None:
        self.program = program = Program(machine)
        top = Translation(program, (function, arguments.parts), {})
        self.arguments, self.result = arguments, top.result or TupleOf(())
        text = f"""def main(s):
            mail = load(s + {8 * layout.MAIL}, 0)
            store(mail, {top.name}(s, 0, *load(mail, {blank(arguments)})))
            return 0"""
        self.entry = linked((*program.routines, Routine("main", text, (0,), 0)))
        letters = [kind for site in program.sites for kind in (site.operands, site.result)]
        self.mail = max(map(width, [arguments, self.result, *letters]))

    def holds(self) -> bool:
        try:
            return all(guard() for guard in self.program.guards)
        except Unfit:  # Translating it again finds the line.
            return False

    def run(self, processor: Processor, arguments: tuple[Value, ...]) -> Value:
        program, mail = self.program, np.zeros(self.mail, np.int64)
        roots = np.zeros(program.slots * (layout.DEPTH_LIMIT + 1), np.int64)
        memory = Memory(processor, roots)

        def post(kind: Kind, value: Value, lent: bool) -> None:
            words = memory.encode(kind, value, lent)
            mail[: len(words)] = words

        def answer(number: int) -> None:
            site = program.sites[number]
            try:
                operands = memory.decode(site.operands, iter(mail.tolist()), {})
                post(site.result, site.function(*operands), site.lent)
            except Unfit as why:
                raise uncompilable(site.place, why) from None
            except Refused as error:  # Compiled code has no frame to say where it is.
                raise Refused(f"{site.place.file}, line {site.place.line}: {error}") from None
            except Exception as error:
                error.add_note(f"{site.place.file}, line {site.place.line}: {site.place.text}")
                raise

        post(self.arguments, arguments, lent=True)
        try:
            processor.run(self.entry, mail, roots, program.memos, answer)
        finally:
            objects = memory.write_back()
        return memory.decode(self.result, iter(mail.tolist()), objects)


class Compiled:
    """Stands in for the rewritten function, and is given its arguments in the format."""

    def __init__(self, function: Callable[..., object], machine: Machine) -> None:
        if not (isinstance(function, FunctionType) and machine.calls.follows(function)):
            raise TypeError(f"compile=True needs a function of your own, not {function!r}")
        self.function, self.machine = function, machine
        self.processor = Processor(machine.arithmetic)
        self.versions: dict[TupleOf, Version] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Compiled, (self.function, self.machine)

    def __call__(self, /, *args: Value, **kwargs: Value) -> Value:
        function, machine = self.function, self.machine
        call = inspect.signature(machine.callee(function)).bind(*args, **kwargs)
        call.apply_defaults()
        arguments = tuple(call.arguments.values())
        try:
            kinds = TupleOf(tuple(map(kind_of, arguments)))
            return self._version(kinds).run(self.processor, with_mirrors(machine, kinds, arguments))
        except Unfit as why:
            code = function.__code__
            place = Place(code.co_filename, code.co_firstlineno, function.__name__)
            raise uncompilable(place, why) from None

    def _version(self, kinds: TupleOf) -> Version:
        version = self.versions.get(kinds)
        if version is None or not version.holds():
            if len(self.versions) > REMEMBERED:
                self.versions.clear()
            version = self.versions[kinds] = Version(self.function, self.machine, kinds)
        return version
