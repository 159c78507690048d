"""Write docs/reference.md from the docstrings of every name in an `__all__`."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType

TARGET = Path(__file__).parents[1] / "reference.md"
OPENING = """\
# Reference

Every public name, with its docstring; `help(lab.emulate)` prints the same. `make docs` writes this
page, so edit the docstrings instead. If you are new, read the [tutorial](tutorial.md) first.

| Term | Meaning |
|---|---|
| `arithmetic` | A format's name such as `"float16"`, a `lab.Format` or a `lab.Arithmetic` |
| u | The unit roundoff: the largest relative error of one rounding to nearest |
| cond(A), or κ | The condition number: A's largest singular value over its smallest |
| A (..., m, n) | A matrix of m rows and n columns, or a *batch* of them along the leading axes |

The examples need these imports, and the one at the top of their section.

```pycon
>>> import mpmath
>>> import numpy as np
>>> import pandas as pd
>>> import lab
```"""


def page() -> str:
    lab = import_module("lab")
    members = (getattr(lab, name) for name in lab.__all__)
    modules = [lab, *filter(inspect.ismodule, members), import_module("lab.experiments")]
    seen: Counter[str] = Counter()

    def link(text: str, heading: str) -> str:
        """lab.Array and lab.array would share an anchor, so the second gets a number."""
        anchor = heading.replace(".", "").lower()
        seen[anchor] += 1
        return f"[{text}](#{anchor}{f'-{seen[anchor] - 1}' if seen[anchor] > 1 else ''})"

    contents = [
        f"- **{link(module.__name__, module.__name__)}:** "
        + ", ".join(link(name, module.__name__ + name) for name in _names(module))
        for module in modules
    ]
    shown = {id(getattr(module, name)) for module in modules for name in _names(module)}
    sections = (part for module in modules for part in _section(module, shown))
    return "\n\n".join(filter(None, [OPENING, "\n".join(contents), *sections])) + "\n"


def _names(module: ModuleType) -> list[str]:
    names = (name for name in module.__all__ if not inspect.ismodule(getattr(module, name)))
    return sorted(names, key=str.casefold)


def _section(module: ModuleType, shown: set[int]) -> Iterator[str]:
    yield f"## {module.__name__}"
    yield _markdown(inspect.getdoc(module))
    entries = [part for name in _names(module) for part in _entry(module, name, shown)]
    if any(part.startswith("```pycon") or "\n```pycon" in part for part in entries):
        yield f"```pycon\n>>> from {module.__name__} import *\n```"
    yield from entries


def _entry(module: ModuleType, name: str, shown: set[int]) -> Iterator[str]:
    """A name, and the lab's classes that it returns if they have not been described yet."""
    value, title = getattr(module, name), f"{module.__name__}.{name}"
    yield f"### {title}"
    if not _ours(value):
        note = _notes(inspect.getsource(module)).get(name) or _note_elsewhere(module, name)
        yield _markdown(_required(note, title))
        return
    yield f"`{name}{_signature(value)}`"
    yield _markdown(_required(_docstring(value), title))
    if inspect.isclass(value):
        yield _members(value)
        return
    for kind in _returned(value):
        if id(kind) not in shown:
            shown.add(id(kind))
            yield f"#### {kind.__name__}, the result of {name}"
            yield _markdown(_docstring(kind))
            yield _members(kind)


def _ours(value: object) -> bool:
    value = value if inspect.isclass(value) else inspect.unwrap(value)
    described = inspect.isclass(value) or inspect.isfunction(value)
    return described and value.__module__.startswith("lab.")


def _required(text: str, title: str) -> str:
    if not text:
        raise SystemExit(f"{title} needs a docstring, or a comment at the end of its line")
    return text


def _docstring(value: object) -> str:
    """As written, since dataclasses and named tuples make one up."""
    return ast.get_docstring(ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]) or ""


def _notes(source: str) -> dict[str, str]:
    """Each variable of a module or class, with the comment on its first line or just above."""
    tree, lines = ast.parse(source), source.splitlines()
    body = tree.body[0].body if isinstance(tree.body[0], ast.ClassDef) else tree.body
    notes = {}
    for node in body:
        if isinstance(node, ast.AnnAssign | ast.Assign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            beside = re.search(r"  # (?!type:|fmt:|noqa)(.*)", lines[node.lineno - 1])
            found = beside or re.match(r"\s*# (.*)", lines[node.lineno - 2])
            if isinstance(target, ast.Name):
                notes[target.id] = _sentence(found[1]) if found else ""
    return notes


def _sentence(comment: str) -> str:
    """A single letter, such as x, keeps its case."""
    return re.sub(r"^(a |[a-z]{2})", lambda start: start[0].capitalize(), comment).rstrip(".") + "."


def _note_elsewhere(module: ModuleType, name: str) -> str:
    """The comment on a variable that `module` imports."""
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.ImportFrom) and name in [each.name for each in node.names]:
            home = import_module(str(node.module))
            if home.__name__.startswith("lab."):
                return _notes(inspect.getsource(home)).get(name, "")
            return f"The same as `{home.__name__}.{name}`."
    return ""


def _returned(function: object) -> list[type]:
    function = inspect.unwrap(function)
    tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    words = re.findall(r"[\w.]+", ast.unparse(tree.returns))
    found = (function.__globals__.get(word) for word in words)
    return [kind for kind in found if inspect.isclass(kind) and _ours(kind) and _members(kind)]


def _signature(function: object, skip: int = 0) -> str:
    """Without annotations, and without defaults whose text would change from run to run."""

    class Shown(str):
        __repr__ = str.__str__

    def plain(parameter: inspect.Parameter) -> inspect.Parameter:
        default = parameter.default
        if (
            not isinstance(default, str | float | int | tuple | None)
            and default is not parameter.empty
        ):
            default = Shown(getattr(default, "__name__", "...").replace("<lambda>", "..."))
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = list(inspect.signature(function).parameters.values())[skip:]
    return str(inspect.Signature(list(map(plain, parameters))))


def _members(kind: type) -> str:
    """A table of the attributes and methods that are described, and the names of the others."""
    notes: dict[str, tuple[str, str]] = {}
    for base in filter(_ours, reversed(kind.__mro__)):
        for name, note in _notes(textwrap.dedent(inspect.getsource(base))).items():
            notes[name] = name, note
        for name, member in vars(base).items():
            if isinstance(member, property | cached_property):
                notes[name] = name, inspect.cleandoc(member.__doc__ or "")
            elif _ours(member) and not inspect.isclass(member):
                notes[name] = name + _signature(member, 1), inspect.cleandoc(member.__doc__ or "")
    public = {name: each for name, each in notes.items() if not name.startswith("_")}
    rows = [f"| `{call}` | {_cell(note)} |" for call, note in public.values() if note]
    table = "\n".join(["| Attribute | Meaning |", "|---|---|", *rows]) if rows else ""
    others = ", ".join(f"`{name}`" for name, (_, note) in public.items() if not note)
    lead = "It also has" if rows else "It has"
    return "\n\n".join(filter(None, [table, others and f"{lead} {others}."]))


def _cell(docstring: str) -> str:
    return _prose(" ".join(docstring.partition(">>>")[0].split())).replace("|", r"\|")


def _prose(text: str) -> str:
    """Outside backticks, a star or an angle bracket is mathematics and not markup."""
    return re.sub(r"`[^`]*`|([*<])", lambda found: "\\" * bool(found[1]) + found[0], text)


def _markdown(docstring: str | None) -> str:
    def block(text: str) -> str:
        if text.startswith(">>>"):
            return f"```pycon\n{text}\n```"
        return text if text.startswith("    ") else _prose(text)

    return "\n\n".join(map(block, (docstring or "").strip().split("\n\n")))


if __name__ == "__main__":
    TARGET.write_text(page(), encoding="utf-8", newline="\n")
