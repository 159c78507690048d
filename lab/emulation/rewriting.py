"""Rewrite a syntax tree so that everything which could meet a float goes through a `Machine`.

CPython folds 1 / 3 before any bytecode exists, and 1 / k never meets a float, so nothing less than
the tree will do. For example, `y += f(x[i]) / 2.0` becomes

    y = M.iadd(y, M.truediv(M.callee(f)(M.item(x, i)), M.literals["2.0"]))

M is a constant of the code, so no namespace changes. Each call stays in the user's own frame.
"""

import ast
from collections.abc import Sequence

MACHINE = "\0the machine"  # stands in for it until the code is bound to one
OPERATORS: dict[type[ast.operator], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
UNTOUCHED = ("annotation", "returns", "pattern", "type_params")


def _machine(name: str, at: ast.expr | ast.stmt) -> ast.expr:
    """It has no width, because Python would take a call's line from its end."""
    place = {"lineno": at.lineno, "col_offset": at.col_offset}
    place |= {"end_lineno": at.lineno, "end_col_offset": at.col_offset}
    node = ast.Attribute(ast.Constant(MACHINE), name, ast.Load())
    for part in node, node.value:
        vars(part).update(place)
    return node


def _call(name: str, at: ast.expr | ast.stmt, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_machine(name, at), list(arguments), []), at)


def _through(name: str, node: ast.expr) -> ast.expr:
    return node if isinstance(node, ast.Constant) else _call(name, node, node)


class Rewriter(ast.NodeTransformer):
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines, self.owner = lines, ""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        kept = {name: vars(node).pop(name) for name in UNTOUCHED if name in vars(node)}
        super().generic_visit(node)
        vars(node).update(kept)
        if decorators := getattr(node, "decorator_list", None):
            decorators[:] = [_through("callee", each) for each in decorators]
        if isinstance(node, ast.If | ast.While | ast.IfExp) and isinstance(node.test, ast.Name):
            node.test = _through("operand", node.test)
        if isinstance(node, ast.For | ast.comprehension):
            node.iter = _through("iterable", node.iter)
        unpacks = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List)
        if isinstance(node, ast.Assign | ast.YieldFrom | ast.Starred) and (
            unpacks or _spreads(node)
        ):
            node.value = _through("iterable", node.value)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        outer, self.owner = self.owner, node.name.lstrip("_")
        self.generic_visit(node)
        self.owner = outer
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, complex):
            return _call("imaginary", node)
        if not isinstance(node.value, float):
            return node
        text = ast.Constant(self._as_typed(node, node.value))
        return ast.copy_location(ast.Subscript(_machine("literals", node), text, ast.Load()), node)

    def _as_typed(self, node: ast.Constant, value: float) -> str:
        """Before Python 3.12, a number inside an f-string does not know its place."""
        line = self.lines[min(node.lineno, len(self.lines)) - 1].encode()
        text = line[node.col_offset : node.end_col_offset].decode(errors="replace")
        try:
            return text if float(text) == value else repr(value)
        except ValueError:
            return repr(value)

    def visit_Slice(self, node: ast.Slice) -> ast.AST:
        """The step in `np.mgrid[0:1:5j]` is a count, and no complex number."""
        step = node.step
        self.generic_visit(node)
        if isinstance(step, ast.Constant) and isinstance(step.value, complex):
            node.step = step
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return _call(OPERATORS[type(node.op)], node, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        node.operand = _through("operand", node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            return node
        if len(node.ops) == 1:
            name = type(node.ops[0]).__name__.lower()
            return _call(f"compare_{name}", node, node.left, node.comparators[0])
        node.left, *node.comparators = (
            _through("operand", x) for x in [node.left, *node.comparators]
        )
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        bare_super = isinstance(node.func, ast.Name) and node.func.id == "super"
        self.generic_visit(node)
        node.func = node.func if bare_super else _call("callee", node, node.func)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        self.generic_visit(node)
        node.value = _through("shown", node.value)
        return node

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        """A pattern may hold only names, so each class in one is first given a hidden name."""
        self.generic_visit(node)
        node.subject = _through("read", node.subject)
        naming: list[ast.stmt] = []
        for part in (part for case in node.cases for part in ast.walk(case.pattern)):
            if isinstance(part, ast.MatchClass):
                name, value = f"@{ast.unparse(part.cls)}", _through("pattern", part.cls)
                naming.append(
                    ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), node)
                )
                part.cls = ast.Name(name, ast.Load())
            elif isinstance(part, ast.MatchValue) and _has_float(part):
                part.value = ast.Attribute(self.visit(part.value), "real", ast.Load())
        return [*naming, node]

    def visit_withitem(self, node: ast.withitem) -> ast.AST:
        self.generic_visit(node)
        node.context_expr = _through("operand", node.context_expr)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        match node:  # A[i][j] takes one call, since loops over lists of lists do little else.
            case ast.Subscript(ast.Subscript(rows, i), ast.Name() as j, ast.Load()):
                return _call("entry", node, self.visit(rows), self.visit(i), j)
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return _call("item", node, node.value, node.slice)
        node.value = _through("target", node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return _call("attribute", node, node.value, self._name(node))
        if isinstance(node.ctx, ast.Store):
            node.value = _call("holder", node, node.value, self._name(node))
        return node

    def _name(self, node: ast.Attribute) -> ast.expr:
        private = self.owner and node.attr.startswith("__") and not node.attr.endswith("__")
        return ast.Constant(f"_{self.owner}{node.attr}" if private else node.attr)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target, name = node.target, "i" + OPERATORS[type(node.op)]
        value: ast.expr = self.visit(node.value)
        if isinstance(target, ast.Name):
            old = ast.copy_location(ast.Name(target.id, ast.Load()), target)
            return ast.copy_location(ast.Assign([target], _call(name, node, old, value)), node)
        self.generic_visit(target)
        if isinstance(target, ast.Subscript):
            kind, key = "item", target.slice
        else:
            kind, key = "attribute", self._name(target)
        # As in Python, the place is found and read before the right side is computed.
        place = _call(f"open_{kind}", target, target.value, key)
        return ast.copy_location(
            ast.Expr(_call(f"update_{kind}", node, place, _machine(name, node), value)), node
        )


def _has_float(node: ast.AST) -> bool:
    return any(isinstance(x, ast.Constant) and type(x.value) is float for x in ast.walk(node))


def _spreads(node: ast.AST) -> bool:
    starred = isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load)
    return starred or isinstance(node, ast.YieldFrom)
