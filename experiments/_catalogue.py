"""Which experiments there are. Listing them reads their source, and imports none.

The Makefile runs this file before anything is installed, so it uses the standard library alone.
"""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent
# The page suggests these to a newcomer. None needs a data file.
TOUR = "formats", "harmonic", "x0", "delta", "losses", "step_size", "pivoting"
HOUSING_SOURCE = (
    "This downloads California Housing through scikit-learn (pip install scikit-learn). "
    "To read a CSV copy instead, add --data and its path."
)


class Entry(NamedTuple):
    name: str
    path: Path  # below ROOT
    question: str  # the first paragraph of the script's docstring
    chapter: str  # its top folder; without one, the words of its SECTION
    section: str  # the number that ends its SECTION, if there is one
    portable: bool  # whether its tables have the same bytes on every processor
    needs_data: bool  # whether it has a --data option
    housing: bool  # whether that option is `housing_option`
    source: str  # its DATA_SOURCE, which says where to get the data
    topic: str  # the docstring of its top folder


@cache
def catalogue() -> dict[str, Entry]:
    """Every experiment by name, in the lectures' order."""
    paths = (path.relative_to(ROOT) for path in sorted(ROOT.rglob("*.py")))
    scripts = (path for path in paths if not any(part[0] in "_." for part in path.parts))
    entries: dict[str, Entry] = {}
    for entry in sorted(map(_entry, scripts), key=_place):
        if (first := entries.setdefault(entry.name, entry)) is not entry:
            raise ValueError(f"{ROOT / first.path} and {ROOT / entry.path} share a name")
    return entries


def question(name: str, docstring: str) -> str:
    return " ".join(docstring.strip().split("\n\n")[0].split()) or name


def _place(entry: Entry) -> tuple[str, bool, list[int], str]:
    numbers = [int(number) for number in re.findall(r"\d+", entry.section)]
    return entry.chapter, not numbers, numbers, entry.name


def _entry(path: Path) -> Entry:
    try:
        tree = ast.parse((ROOT / path).read_bytes(), ROOT / path)
        section = str(_constant(tree, "SECTION", ""))
        portable = bool(_constant(tree, "PORTABLE", True))
        source = str(_constant(tree, "DATA_SOURCE", ""))
        topic = _topic(ROOT / path.parts[0] / "__init__.py")
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"cannot read {ROOT / path}: {error}") from None
    words = section.rstrip("0123456789. ")
    folder = path.parts[0].replace("_", " ").capitalize() if path.parent.name else ""
    runs = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "run"]
    parameters = [each.arg for run in runs for each in run.args.args + run.args.kwonlyargs]
    decorators = [ast.unparse(each) for run in runs for each in run.decorator_list]
    housing = "housing_option" in decorators
    return Entry(
        name=path.stem,
        path=path,
        question=question(path.stem, ast.get_docstring(tree) or ""),
        chapter=folder or words or "Your own",
        section=section.removeprefix(words).strip(),
        portable=portable,
        needs_data="data" in parameters,
        housing=housing,
        source=HOUSING_SOURCE if housing else source,
        topic=topic,
    )


def _topic(path: Path) -> str:
    docstring = ast.get_docstring(ast.parse(path.read_bytes(), path)) if path.is_file() else None
    return question("", docstring or "")


def _constant(tree: ast.Module, name: str, default: object) -> object:
    for node in tree.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return ast.literal_eval(node.value)
    return default


def make_variables() -> Iterator[str]:
    """The catalogue as assignments for the Makefile, each a single word."""
    for name, entry in catalogue().items():
        yield f"SCRIPT.{name}:={entry.path.as_posix()}"
        yield f"{'WITH_DATA' if entry.needs_data else 'PLAIN'}+={name}"
        if entry.housing:
            yield f"HOUSING+={name}"
        if not entry.portable:
            yield f"UNPORTABLE+={name}"


if __name__ == "__main__":
    try:
        print(*make_variables())
    except ValueError as error:
        sys.exit(f"Error: {error}")
