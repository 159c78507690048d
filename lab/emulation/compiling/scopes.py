"""A function's syntax tree, and the names that it takes from outside."""

import ast
import builtins
from collections import ChainMap
from collections.abc import Iterator
from types import CodeType, FunctionType

from lab.emulation.compiling.kinds import Unfit
from lab.emulation.sources import NoSource, template_of

Definition = ast.FunctionDef | ast.Lambda


def definition(function: FunctionType) -> tuple[Definition, tuple[str, ...]]:
    """Its tree, and the lines of its file."""
    try:
        template = template_of(function.__code__)
    except NoSource as why:
        raise Unfit(f"{function.__qualname__} {why}") from None
    tree = ast.parse("\n".join(template.lines))
    nodes = [x for x in ast.walk(tree) if isinstance(x, Definition) and _made(x, template.plain)]
    if not nodes:
        raise Unfit(f"{function.__qualname__} is not a plain function")
    return nodes[-1], template.lines  # Of lambdas within lambdas, the innermost comes last.


def _made(node: Definition, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    spans = [((a or 0, c or 0), (b or 0, d or 0)) for a, b, c, d in code.co_positions() if c or d]
    inside = all(start <= first and last <= end for first, last in spans if first != last)
    return (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno) and inside


def assigned_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from assigned_in(child)


def outer(function: FunctionType, name: str) -> object:
    """What a name that is not the function's own means now."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    try:
        if name in cells:
            return cells[name].cell_contents
        return ChainMap(function.__globals__, vars(builtins))[name]
    except (KeyError, ValueError):
        raise Unfit(f"the name {name} is not defined") from None
