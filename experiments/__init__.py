"""One question for each script. Listing them reads their source, and imports none."""

import ast
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    question: str  # the first paragraph of the script's docstring
    section: str  # its SECTION: the part of the lectures that it belongs to
    needs_data: bool  # whether it has a --data option


@cache
def catalogue() -> dict[str, Entry]:
    """Every experiment by name, in the lectures' order."""
    entries = map(_entry, Path(__file__).parent.glob("[!_.]*.py"))
    return {entry.name: entry for entry in sorted(entries, key=lambda e: (e.section, e.name))}


def _entry(path: Path) -> Entry:
    tree = ast.parse(path.read_bytes(), path)
    question = " ".join((ast.get_docstring(tree) or path.stem).split("\n\n")[0].split())
    constants = {
        ast.unparse(node.targets[0]): node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
    }
    section = ast.literal_eval(constants["SECTION"]) if "SECTION" in constants else "Your own"
    parameters = (node.arg for node in ast.walk(_run(tree)) if isinstance(node, ast.arg))
    return Entry(path.stem, question, section, "data" in parameters)


def _run(tree: ast.Module) -> ast.AST:
    signatures = (n.args for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == "run")
    return next(signatures, ast.Pass())
