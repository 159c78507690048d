"""Translate a function, statement by statement, for the kinds of its arguments."""

import ast
import inspect
from collections.abc import Sequence
from types import FunctionType

from lab.arithmetic.programs import Routine, layout
from lab.emulation.compiling import containers, operations
from lab.emulation.compiling.expressions import Expressions
from lab.emulation.compiling.kinds import NUMBER, Kind, Known, TupleOf, Unfit, blank
from lab.emulation.compiling.program import Program
from lab.emulation.compiling.scopes import assigned_in, definition
from lab.emulation.compiling.writing import Term, Writer, raising, unpacked
from lab.emulation.rewriting import OPERATORS

Key = tuple[FunctionType, tuple[Kind, ...]]
NESTED_CALLS = 20


class Translation(Expressions):
    """A variable keeps its kind, unless it is assigned outside every loop and branch."""

    def __init__(self, program: Program, key: Key, others: dict[Key, "Translation"]) -> None:
        function, code = key[0], key[0].__code__
        self.node, source = definition(function)
        super().__init__(function, Writer(program, code.co_filename, source, self.node))
        program.guards.append(lambda: function.__code__ is code)
        self.name, self.kinds, self.others = f"f{len(others)}", key[1], others
        others[key] = self
        self.own, self.finished = set(assigned_in(self.node)), False
        self.variables: dict[str, Term] = {}
        self.declarations: list[str] = []
        self.bound: set[str] = set()  # the variables that are sure to have a value here
        self.result: Kind | None = None
        with self.out.at(self.node):
            self._translate()

    def _translate(self) -> None:
        out, node = self.out, self.node
        if node.args.vararg or node.args.kwarg:
            raise Unfit("*args and **kwargs are not supported")
        names = inspect.signature(self.function, follow_wrapped=False).parameters
        self.own |= set(names)
        for i, (name, kind) in enumerate(zip(names, self.kinds, strict=True)):
            self._bind(name, Term(f"p{i}", kind))
        if isinstance(node, ast.Lambda):
            self._return(self.value(node.body))
        else:
            self._body(node.body)
        result = self.result = self.result or NUMBER
        if result != NUMBER:
            out.fail(raising(Unfit, "it returns a value on one path, and nothing on another"))
        out.emit(f"return {blank(result)}")
        deep = out.site(raising(RecursionError, "maximum recursion depth exceeded"))
        heading = [
            f"def {self.name}(s, d, {', '.join(f'p{i}' for i in range(len(names)))}):",
            f"    if d > {layout.DEPTH_LIMIT}: fail(s, {deep}, ()); return {blank(result)}",
        ]
        text = "\n".join([*heading, *self.declarations, *out.lines])
        parameters = 0, 0, *map(blank, self.kinds)
        out.program.routines.append(Routine(self.name, text, parameters, blank(result)))
        self.finished = True

    def routine(self, function: FunctionType, kinds: tuple[Kind, ...]) -> tuple[str, Kind]:
        other = self.others.get((function, kinds))
        if other is self:
            self.result = self.result or NUMBER
            self.out.breathe()
        elif other is None and sum(not x.finished for x in self.others.values()) < NESTED_CALLS:
            other = Translation(self.out.program, (function, kinds), self.others)
        elif other is None or not other.finished:
            raise Unfit(
                "a function may call itself only directly, with the same kinds of arguments"
            )
        return other.name, other.result or NUMBER

    # Variables.

    def _declare(self, name: str, kind: Kind) -> Term:
        variable = self.variables[name] = Term(self.out.name(), kind, plain=True)
        self.declarations.append(f"    {variable.code}, has_{variable.code} = {blank(kind)}, False")
        return variable

    def variable(self, name: str) -> Term | None:
        if name not in self.own:
            return None
        variable = self.variables.get(name) or self._declare(name, NUMBER)
        if name not in self.bound:
            error = raising(UnboundLocalError, f"the variable {name!r} has no value yet")
            self.out.fail(error, when=f"not has_{variable.code}")
        return variable

    def _bind(self, name: str, value: Term) -> None:
        if name in self.inner:
            self.inner[name] = self.out.let(value.code, value.kind, value.plain)
            return
        variable = self.variables.get(name)
        if variable is None or self.out.level == 1:
            variable = self._declare(name, value.kind)
        elif variable.kind != value.kind:
            raise Unfit(f"{name} holds different kinds of value, such as a number and an array")
        self.out.set(variable, value.code)
        if name not in self.bound:
            self.out.emit(f"has_{variable.code} = True")
            self.bound.add(name)

    def assign(self, target: ast.expr, value: Term) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value)
            case ast.Subscript(owner, key):
                x = self.value(owner)
                containers.put(self.out, x, self.positions(x, key), value)
            case ast.Tuple(targets) | ast.List(targets):
                for each, part in zip(targets, self._parts(value, len(targets)), strict=True):
                    self.assign(each, part)
            case _:
                raise Unfit("only variables and items can be assigned")

    def _parts(self, value: Term, count: int) -> list[Term]:
        wrong = f"there must be {count} values to unpack"
        if isinstance(value.kind, TupleOf):
            if len(value.kind.parts) != count:
                raise Unfit(wrong)
            return unpacked(self.out.let(value.code, value.kind))
        series = containers.series_of(self.out, value)
        self.out.fail(raising(ValueError, wrong), when=f"{series.length} != {count}")
        return [series.item(str(i)) for i in range(count)]

    # Statements.

    def _body(self, statements: Sequence[ast.stmt]) -> None:
        for node in statements:
            with self.out.at(node):
                self._statement(node)

    def _branch(self, heading: str, statements: Sequence[ast.stmt]) -> set[str]:
        """Gives the variables that are sure to have a value at its end."""
        before = set(self.bound)
        with self.out.block(heading):
            self._body(statements)
        after, self.bound = self.bound, before
        return after

    def _statement(self, node: ast.stmt) -> None:
        out, before = self.out, set(self.bound)
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                result = self.value(value)
                result = out.let(result.code, result.kind, result.plain) if targets[1:] else result
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                old = self.value(target)
                self._bind(
                    name, operations.binary(out, OPERATORS[type(op)], old, self.value(value))
                )
            case ast.AugAssign(ast.Subscript(owner, key), op, value):
                x = self.value(owner)
                at = self.positions(x, key)
                old = out.read(containers.item(out, x, *at))
                new = operations.binary(out, OPERATORS[type(op)], old, self.value(value))
                containers.put(out, x, at, new)
            case ast.If(test, yes, no):
                self.bound = self._branch(f"if {self.test(test)}", yes) & self._branch("else", no)
            case ast.While(test, body, []):
                with out.block("while True"):
                    out.breathe()
                    out.emit(f"if not {self.test(test)}: break")
                    self._body(body)
                self.bound = before
            case ast.For(target, source, body, []):
                series = self.series(source)
                with containers.loop(out, series) as k:
                    self.assign(target, series.item(k))
                    self._body(body)
                self.bound = before
            case ast.For() | ast.While():
                raise Unfit("a loop cannot have an `else`")
            case ast.Break() | ast.Continue():
                out.emit(type(node).__name__.lower())
            case ast.Return(value):
                self._return(self.value(value) if value else Term(str(layout.BLANK)))
            case ast.Raise(ast.Call(kind, args, []), None):
                self._raise(self.value(kind).kind, args)
            case ast.Raise(ast.Name() as kind, None):
                self._raise(self.value(kind).kind, [])
            case ast.Assert(test, message):
                with out.block(f"if not {operations.truth(out, self.value(test))}"):
                    self._raise(Known(AssertionError), [message] if message else [])
            case _:
                raise Unfit("this kind of statement is not supported")

    def _return(self, value: Term) -> None:
        if self.result not in (None, value.kind):
            raise Unfit("the function returns different kinds of value")
        self.result = value.kind
        self.out.emit(f"return {value.code}")

    def _raise(self, kind: Kind, args: Sequence[ast.expr]) -> None:
        error = kind.value if isinstance(kind, Known) else None
        constants = [x.value for x in args if isinstance(x, ast.Constant)]
        if not (isinstance(error, type) and issubclass(error, BaseException)):
            raise Unfit("only a class of exceptions can be raised")
        if len(constants) < len(args):
            raise Unfit("the message of an exception must be fixed text")
        self.out.fail(raising(error, *constants))
