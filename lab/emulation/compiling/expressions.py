"""Translate expressions. Plain floats are rounded at the same moments as in `rewriting`."""

import ast
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from types import FunctionType, ModuleType

from lab.arithmetic.programs import layout
from lab.emulation.compiling import containers, operations
from lab.emulation.compiling.containers import Series
from lab.emulation.compiling.kinds import (
    NUMBER,
    ArrayOf,
    Kind,
    Known,
    ListOf,
    TupleOf,
    Unfit,
    kind_of,
    list_of,
)
from lab.emulation.compiling.program import with_mirrors
from lab.emulation.compiling.scopes import assigned_in, outer
from lab.emulation.compiling.writing import Term, Writer, boolean, packed, raising, unpacked, whole
from lab.emulation.rewriting import OPERATORS
from lab.emulation.values import Value


class Expressions(ABC):
    def __init__(self, function: FunctionType, out: Writer) -> None:
        self.function, self.out, self.machine = function, out, out.machine
        self.inner: dict[str, Term] = {}  # the variables of comprehensions

    @abstractmethod
    def variable(self, name: str) -> Term | None:
        """The function's own variable of that name, if it has one."""

    @abstractmethod
    def assign(self, target: ast.expr, value: Term) -> None: ...

    @abstractmethod
    def routine(self, function: FunctionType, kinds: tuple[Kind, ...]) -> tuple[str, Kind]:
        """The name of a function's translation, and what it returns."""

    def value(self, node: ast.expr) -> Term:
        with self.out.at(node):
            return self._value(node)

    def _value(self, node: ast.expr) -> Term:
        out = self.out
        match node:
            case ast.Constant(constant):
                return self._constant(constant)
            case ast.Name(name):
                own = self.inner.get(name) or self.variable(name)
                return own or self._outside(partial(outer, self.function, name))
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.BinOp(left, op, right):
                a, b = self.value(left), self.value(right)
                if isinstance(op, ast.Mult) and ListOf in (type(a.kind), type(b.kind)):
                    return containers.repeated(out, *((b, a) if a.kind == NUMBER else (a, b)))
                return operations.binary(out, OPERATORS[type(op)], a, b)
            case ast.UnaryOp(ast.Not(), operand):
                return boolean(f"1 - {operations.truth(out, out.read(self.value(operand)))}")
            case ast.UnaryOp(ast.USub(), operand):
                return operations.negative(out, self.value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return operations.negative(out, operations.negative(out, self.value(operand)))
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                x = self.value(left)
                absent = f"({x.code}[0] == {layout.NONE})" if x.kind == NUMBER else "0"
                return boolean(f"0 + {absent}" if isinstance(op, ast.Is) else f"1 - {absent}")
            case ast.Compare(left, ops, others):
                first = self.value(left)
                return self._chain(out.read(first) if ops[1:] else first, ops, others)
            case ast.BoolOp(op, [first, *others]):
                x, rest = self.value(first), ast.copy_location(ast.BoolOp(op, others), node)
                if not others:
                    return x
                choices = (lambda: x), partial(self.value, rest)
                order = 1 if isinstance(op, ast.Or) else -1
                return self._choice(operations.truth(out, x), *choices[::order])
            case ast.IfExp(test, yes, no):
                return self._choice(self.test(test), *(partial(self.value, x) for x in (yes, no)))
            case ast.Tuple(parts):
                both = packed([self.value(part) for part in parts])
                return out.let(both.code, both.kind)
            case ast.List([_, *_] as parts):
                items = [self.value(part) for part in parts]
                result = containers.new_list(out, str(len(items)), list_of(items[0].kind))
                for i, each in enumerate(items):
                    containers.put(out, result, [str(i)], each)
                return result
            case ast.ListComp():
                return containers.collected(out, self._comprehension(node))
            case ast.Subscript(owner, key):
                return self._item(self.value(owner), key)
            case ast.Call():
                return self._call(node)
        raise Unfit("this kind of expression is not supported")

    def test(self, node: ast.expr) -> str:
        x = self.value(node)
        return operations.truth(self.out, self.out.read(x) if isinstance(node, ast.Name) else x)

    def _constant(self, value: object) -> Term:
        if value is None:
            return Term(str(layout.BLANK))
        if isinstance(value, bool):
            return boolean(int(value))
        if isinstance(value, int) and value < layout.INTEGER_LIMIT:
            return whole(value)
        if not isinstance(value, float):
            raise Unfit("a constant must be a float, or an integer below 2**62")
        number = self.out.recall(partial(self.machine.literals.__getitem__, self.out.place.text))
        return Term(f"({layout.FLOAT}, 0, {number.code}[2])")

    def _outside(self, get: Callable[[], object]) -> Term:
        """A value from outside is fetched in each run. Only its kind is compiled in."""
        kind, machine = kind_of(get()), self.machine
        self.out.program.guards.append(lambda: kind_of(get()) == kind)
        if isinstance(kind, Known):
            return Term("0", kind)
        return self.out.recall(lambda: with_mirrors(machine, kind, get()), kind)

    def _attribute(self, x: Term, name: str) -> Term:
        match x.kind, name:
            case Known(ModuleType() as module), _ if hasattr(module, name):
                return self.out.read(self._outside(partial(getattr, module, name, None)))
            case ArrayOf(), "shape":
                return packed([whole(n) for n in containers.shape(x)])
            case ArrayOf(), "size":
                return whole(" * ".join(containers.shape(x)))
            case ArrayOf(ndim), "ndim":
                return whole(ndim)
        raise Unfit("this attribute is not supported")

    def _choice(self, condition: str, yes: Callable[[], Term], no: Callable[[], Term]) -> Term:
        with self.out.block(f"if {condition}"):
            first = yes()
            result = self.out.let(first.code, first.kind, plain=True)
        with self.out.block("else"):
            if (second := no()).kind != first.kind:
                raise Unfit("its two values are of different kinds")
            self.out.set(result, second.code)
        return result._replace(plain=first.plain or second.plain)

    def _chain(self, a: Term, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Term:
        b = self.value(others[0])
        a, b = self.out.read(a), self.out.read(b)
        holds = operations.compare(self.out, type(ops[0]).__name__.lower(), a, b)
        rest = partial(self._chain, b, ops[1:], others[1:])
        return self._choice(f"{holds.code}[1]", rest, lambda: holds) if ops[1:] else holds

    def positions(self, x: Term, key: ast.expr) -> list[str]:
        if any(isinstance(part, ast.Slice) for part in getattr(key, "elts", [key])):
            raise Unfit("slices are not supported, so write a loop")
        if isinstance(key, ast.Tuple):
            indices = [self.value(part) for part in key.elts]
        else:
            indices = unpacked(index := self.value(key)) or [index]
        if isinstance(x.kind, ListOf) and isinstance(key, ast.Tuple):
            raise Unfit("a list takes one index at a time")
        return containers.positions(self.out, x, indices)

    def _item(self, x: Term, key: ast.expr) -> Term:
        match x.kind, key:
            case ListOf(), ast.Slice(None, None, None):
                return operations.method(self.out, x, "copy", [])
            case TupleOf(parts), ast.Constant(int(i)) | ast.UnaryOp(
                ast.USub(), ast.Constant(int(i))
            ):
                i = i if isinstance(key, ast.Constant) else -i
                if -len(parts) <= i < len(parts):
                    return self.out.read(unpacked(x)[i])
                self.out.fail(raising(IndexError, "tuple index out of range"))
                return Term(str(layout.BLANK))
            case TupleOf(), _:
                raise Unfit("the index of a tuple must be written as a number")
        return self.out.read(containers.item(self.out, x, *self.positions(x, key)))

    # What loops go through.

    def series(self, node: ast.expr) -> Series:
        with self.out.at(node):
            match node:
                case ast.Call(ast.Name() as name, args, []) if args:
                    kind = self.value(name).kind
                    if kind == Known(range) and len(args) <= 3:
                        return self._range([self.value(x) for x in args])
                    if kind == Known(zip):
                        parts = [self.series(x) for x in args]
                        shortest = f"min({', '.join(x.length for x in (parts[0], *parts))})"
                        return Series(shortest, lambda k: packed([x.item(k) for x in parts]))
                    if kind == Known(enumerate) and len(args) == 1:
                        n, item = self.series(args[0])
                        return Series(n, lambda k: packed([whole(k), item(k)]))
                    if kind == Known(reversed) and len(args) == 1:
                        n, item = self.series(args[0])
                        return Series(n, lambda k: item(f"({n} - 1 - {k})"))
            return containers.series_of(self.out, self.value(node))

    def _range(self, args: Sequence[Term]) -> Series:
        bounds = [self.out.integer(x) for x in args]
        start, stop, step = [*bounds, "1"][:3] if bounds[1:] else ["0", *bounds, "1"]
        site = self.out.site(raising(ValueError, "range() arg 3 must not be zero"))
        count = self.out.let(f"count(s, {site}, {start}, {stop}, {step})")
        return Series(count.code, lambda k: whole(f"{start} + {k} * {step}"))

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Series:
        source, *more = node.generators
        if more or source.ifs:
            raise Unfit("a comprehension may have one `for`, and no `if`")
        series = self.series(source.iter)

        def item(k: str) -> Term:
            outer = self.inner
            self.inner = outer | dict.fromkeys(assigned_in(source.target), Term(""))
            self.assign(source.target, series.item(k))
            value, self.inner = self.value(node.elt), outer
            return value

        return Series(series.length, item)

    # Calls.

    def _call(self, node: ast.Call) -> Term:
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value)
            if not isinstance(owner.kind, Known) and not node.keywords:
                args = [self.value(x) for x in node.args]
                return operations.method(self.out, owner, node.func.attr, args)
            kind = self._attribute(owner, node.func.attr).kind
        else:
            kind = self.value(node.func).kind
        if not isinstance(kind, Known) or any(each.arg is None for each in node.keywords):
            raise Unfit("this call is not supported")
        function = kind.value
        match node:
            case ast.Call(_, [ast.Constant(str(text))], []) if function is float:
                return self.out.ask(partial(self.machine.callee(float), text))
        if (function is list or function is sum) and len(node.args) == 1 and not node.keywords:
            return self._gather(function, node.args[0])
        followed = isinstance(function, FunctionType) and self.machine.calls.follows(function)
        defaults = self._defaults(function) if followed else {}
        args = [self.value(x) for x in node.args]
        named = {str(each.arg): self.value(each.value) for each in node.keywords}
        if not (followed and isinstance(function, FunctionType)):
            return operations.call(self.out, function, args, named)
        signature = inspect.signature(function, follow_wrapped=False)
        try:
            given = defaults | signature.bind(*args, **named).arguments
        except TypeError as why:
            raise Unfit(why) from None
        operands = [given.get(name) for name in signature.parameters]
        if not all(isinstance(x, Term) for x in operands):
            raise Unfit("*args and **kwargs are not supported")
        terms = [given[name] for name in signature.parameters]
        name, result = self.routine(function, tuple(x.kind for x in terms))
        code = ", ".join(["s", "d + 1", *(x.code for x in terms)])
        return self.out.let(f"{name}({code})", result, plain=True)

    def _defaults(self, function: Value) -> dict[str, Term]:
        """The machine rounds them when it first meets the function."""

        def default(of: Value, name: str) -> object:
            return inspect.signature(of, follow_wrapped=False).parameters[name].default

        def rounded(name: str) -> object:
            return default(self.machine.callee(function), name)

        return {
            name: self.out.recall(partial(rounded, name))
            if type(each.default) is float
            else self._outside(partial(default, function, name))
            for name, each in inspect.signature(function, follow_wrapped=False).parameters.items()
            if each.default is not each.empty
        }

    def _gather(self, function: object, node: ast.expr) -> Term:
        """`list` or `sum`."""
        series = (
            self._comprehension(node) if isinstance(node, ast.GeneratorExp) else self.series(node)
        )
        if function is list:
            return containers.collected(self.out, series)
        total = self.out.let(whole(0).code)
        with containers.loop(self.out, series) as k:
            self.out.set(total, operations.binary(self.out, "add", total, series.item(k)).code)
        return total
