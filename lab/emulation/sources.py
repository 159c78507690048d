"""Find a function's source, and compile it again in its rewritten form, once."""

import __future__

import ast
import copy
import dis
import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from lab.emulation.rewriting import MACHINE, Rewriter

TIMED = "<timed exec>"  # the file of a notebook's cell that begins with %%time
Mark = tuple[object, ...]  # an instruction's place, and its operand


class NoSource(Exception):
    """Says why a function cannot be rewritten."""


class Template(NamedTuple):
    """The code of one function or module, as it was written and as it was rewritten."""

    plain: CodeType
    rewritten: CodeType
    lines: tuple[str, ...]


class Origin:
    """The last constant of code that is bound to a machine."""

    def __init__(self, template: Template, machine: object) -> None:
        self.template, self.machine = template, machine


def origin_of(code: CodeType) -> Origin | None:
    last = code.co_consts[-1] if code.co_consts else None
    return last if type(last) is Origin else None


def bind(template: Template, machine: object) -> CodeType:
    """Put a machine into rewritten code, and into the functions that it defines."""
    inner = {id(each.rewritten): each for each in _children(template)}

    def bound(constant: object) -> object:
        if isinstance(constant, CodeType):  # One with no twin was dead code when plain.
            return bind(inner.get(id(constant), template._replace(rewritten=constant)), machine)
        return machine if type(constant) is str and constant == MACHINE else constant

    constants = map(bound, template.rewritten.co_consts)
    return template.rewritten.replace(co_consts=(*constants, Origin(template, machine)))


def _nested(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _children(template: Template) -> Iterator[Template]:
    twins = _nested(template.rewritten)
    for plain in _nested(template.plain):
        key = plain.co_qualname, plain.co_firstlineno
        found = (i for i, x in enumerate(twins) if (x.co_qualname, x.co_firstlineno) == key)
        if (i := next(found, None)) is not None:
            yield Template(plain, twins.pop(i), template.lines)


def _descendants(template: Template) -> Iterator[Template]:
    for child in _children(template):
        yield child
        yield from _descendants(child)


def compiled(
    tree: ast.Module | ast.Expression, filename: str, text: str, flags: int = 0
) -> Template:
    """Both forms of a tree, which is left as it was."""
    lines, mode = tuple(text.split("\n")), "exec" if isinstance(tree, ast.Module) else "eval"
    rewritten = ast.fix_missing_locations(Rewriter(lines).visit(copy.deepcopy(tree)))
    with warnings.catch_warnings(action="ignore"):
        plain, new = (compile(each, filename, mode, flags, True) for each in (tree, rewritten))
    return Template(plain, new, lines)


@lru_cache(maxsize=64)
def _parsed(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # They were given when it was first compiled.
        return ast.parse(text)


@lru_cache(maxsize=1024)
def _statement(text: str, filename: str, index: int, flags: int) -> tuple[Template, set[int]]:
    """A top-level statement, and the lines of its assertions, which pytest compiles its own way."""
    statement = _parsed(text).body[index]
    assertions = (node for node in ast.walk(statement) if isinstance(node, ast.Assert))
    lines = {k for node in assertions for k in range(node.lineno, (node.end_lineno or 0) + 1)}
    return compiled(ast.Module([statement], []), filename, text, flags), lines


def _marks(code: CodeType, ignored: set[int]) -> set[Mark]:
    """What shows that two pieces of code were compiled from the same text."""
    marks: set[Mark] = {(code.co_name, code.co_firstlineno, code.co_freevars)}
    for each in dis.get_instructions(code):
        place = each.positions
        if not place or place.lineno in ignored or each.argval is None:
            continue
        if isinstance(each.argval, CodeType):
            marks |= _marks(each.argval, ignored)
        elif each.opname in ("BINARY_OP", "COMPARE_OP", "LOAD_CONST", "RETURN_CONST"):
            value = each.argval if isinstance(each.argval, frozenset) else each.argrepr
            marks.add((place.lineno, place.col_offset, value))
        elif each.opcode in dis.hasname or each.opcode in dis.haslocal:
            names = each.argval if isinstance(each.argval, tuple) else [each.argval]
            marks |= {(place.lineno, name) for name in names if not name.startswith("@")}
    return marks


def _texts(code: CodeType) -> Iterator[str]:
    try:
        yield "".join(inspect.findsource(code)[0])
    except OSError:
        arguments: Sequence[str] = sys.orig_argv
        if code.co_filename == "<string>" and "-c" in arguments[:-1]:
            yield arguments[arguments.index("-c") + 1]
        elif code.co_filename == "<stdin>":
            yield from _typed_statements()
        elif code.co_filename == TIMED:
            cells = sys.modules["IPython"].get_ipython().history_manager.input_hist_raw
            yield from (cell.lstrip().partition("\n")[2].lstrip("\n") for cell in reversed(cells))


def _typed_statements() -> Iterator[str]:
    """Before Python 3.13, only the prompt's history knows what was typed. Newest first."""
    history, statement = sys.modules.get("readline"), ""
    for i in range(history.get_current_history_length() if history else 0, 0, -1):
        statement = f"{history and history.get_history_item(i)}\n{statement}"
        decorated = history and (history.get_history_item(i - 1) or "").startswith("@")
        if statement[0] not in " \t)]}" and not decorated:
            yield statement
            statement = ""


@lru_cache(maxsize=4096)
def _template(code: CodeType, filename: str, identity: int) -> Template:
    flags = code.co_flags & __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    reason = "has no source to read; define it in a file or a notebook"
    for text in _texts(code):
        if filename not in ("<string>", "<stdin>", TIMED):
            reason = "no longer matches its source; load its file again"
        try:
            statements = _parsed(text).body
        except SyntaxError:
            continue
        for index, node in enumerate(statements):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            if first <= code.co_firstlineno <= (node.end_lineno or 0):
                whole, ignored = _statement(text, filename, index, flags)
                alike = [each for each in _descendants(whole) if _same(each.plain, code, ignored)]
                if alike:
                    return max(alike, key=lambda each: _places(each.plain) == _places(code))
    raise NoSource(reason)


def _same(first: CodeType, second: CodeType, ignored: set[int]) -> bool:
    return first.co_name == second.co_name and _marks(first, ignored) == _marks(second, ignored)


def _places(code: CodeType) -> set[Mark]:
    """These tell two lambdas on one line apart."""
    return set(code.co_positions())


def template_of(code: CodeType) -> Template:
    # Equal code can come from different text: 0.1 and 0.10000000000000001 are one float.
    return (
        origin.template
        if (origin := origin_of(code))
        else _template(code, code.co_filename, id(code))
    )
