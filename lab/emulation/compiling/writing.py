"""Write the lines of one routine. In them `s` is the state, and `d` the depth of the call."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from lab.arithmetic.arrays.signatures import Function
from lab.arithmetic.programs import layout
from lab.emulation.compiling.kinds import (
    NUMBER,
    ArrayOf,
    Kind,
    ListOf,
    TupleOf,
    Unfit,
    blank,
)
from lab.emulation.compiling.program import Program, Site, uncompilable
from lab.emulation.places import Place


class Term(NamedTuple):
    """A value of the program. Its code has no effects, so it can be used twice."""

    code: str
    kind: Kind = NUMBER
    plain: bool = False  # whether it may be a float that is yet to be rounded


def whole(code: object) -> Term:
    return Term(f"({layout.INT}, {code}, 0.0)")


def boolean(code: object) -> Term:
    return Term(f"({layout.BOOL}, {code}, 0.0)")


def packed(parts: Sequence[Term]) -> Term:
    code = "".join(f"{part.code}, " for part in parts)
    return Term(f"({code})", TupleOf(tuple(part.kind for part in parts)))


def unpacked(value: Term) -> list[Term]:
    parts = value.kind.parts if isinstance(value.kind, TupleOf) else ()
    return [Term(f"{value.code}[{i}]", part, plain=True) for i, part in enumerate(parts)]


def raising(kind: Callable[..., BaseException], *args: object) -> Function:
    def function(*operands: object) -> NoReturn:
        raise kind(*args)

    return function


class Writer:
    def __init__(self, program: Program, file: str, source: Sequence[str], at: ast.AST) -> None:
        self.program, self.machine = program, program.machine
        self.file, self.source, self.node = file, source, at
        self.lines: list[str] = []
        self.level, self.names = 1, 0

    @property
    def place(self) -> Place:
        at = vars(self.node)
        end = at["end_col_offset"] if at["end_lineno"] == at["lineno"] else None
        text = self.source[at["lineno"] - 1].encode()[at["col_offset"] : end]
        return Place(self.file, at["lineno"], text.decode(errors="replace").strip())

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        outer, self.node = self.node, node
        try:
            yield
        except Unfit as why:
            raise uncompilable(self.place, why) from None
        self.node = outer

    def emit(self, line: str) -> None:
        self.lines.append("    " * self.level + line)

    @contextmanager
    def block(self, heading: str) -> Iterator[None]:
        self.emit(f"{heading}:")
        self.level += 1
        self.emit("pass")
        yield
        self.level -= 1

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def let(self, code: str, kind: Kind = NUMBER, plain: bool = False) -> Term:
        return self.set(Term(self.name(), kind, plain), code)

    def set(self, variable: Term, code: str) -> Term:
        self.emit(f"{variable.code} = {code}")
        self._hold(variable)
        return variable

    def _hold(self, value: Term) -> None:
        if isinstance(value.kind, ArrayOf | ListOf):
            self.emit(f"hold(s, {self.program.slot()}, d, {value.code}[0])")
        for part in unpacked(value):
            self._hold(part)

    def site(
        self, function: Function, *operands: Kind, result: Kind = NUMBER, lent: bool = False
    ) -> int:
        self.program.sites.append(Site(function, TupleOf(operands), result, self.place, lent))
        return len(self.program.sites) - 1

    def step(
        self, name: str, function: Function, *operands: Term, choice: int | None = None
    ) -> Term:
        """A compiled step on numbers, which leaves what is unusual to `function`."""
        if any(x.kind != NUMBER for x in operands):
            raise Unfit("it works on single numbers only, so write a loop")
        site = self.site(function, *(x.kind for x in operands))
        first = "" if choice is None else f"{choice}, "
        return self.let(f"{name}(s, {site}, {first}{', '.join(x.code for x in operands)})")

    def ask(self, function: Function, *operands: Term, result: Kind = NUMBER) -> Term:
        """Leave it all to `function`, which gets copies."""
        site = self.site(function, *(x.kind for x in operands), result=result)
        return self.let(f"ask(s, {site}, {packed(operands).code}, {blank(result)})", result)

    def recall(self, function: Function, kind: Kind = NUMBER) -> Term:
        """Ask when a run first comes here, and keep the answer."""
        site, word = self.site(function, result=kind, lent=True), self.program.memo(kind)
        return self.let(f"recall(s, {site}, {word}, {blank(kind)})", kind, plain=True)

    def fail(self, function: Function, *operands: Term, when: str = "") -> None:
        site = self.site(function, *(x.kind for x in operands))
        self.emit(f"{when and f'if {when}: '}fail(s, {site}, {packed(operands).code})")

    def breathe(self) -> None:
        self.emit(f"breathe(s, {self.site(lambda: None)})")

    def read(self, value: Term) -> Term:
        plain = value.plain and value.kind == NUMBER
        return self.step("read", self.machine.read, value) if plain else value

    def integer(self, value: Term) -> str:
        return self.step("integer", raising(Unfit, "it needs an integer"), value).code
