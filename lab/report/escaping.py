"""Keep text as text in Markdown, LaTeX, CSV and plot labels."""

import re
import unicodedata
from typing import Any

_MATH = {
    "×": r"\times", "·": r"\cdot", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "‖": r"\|",
    "√": r"\surd", "→": r"\to", "∞": r"\infty", "±": r"\pm", "−": "-", "<": "<", ">": ">",
    "|": "|", "Σ": r"\Sigma", "λ": r"\lambda", "⁻": "^{-}", "…": r"\dots", "*": "*",
}  # fmt: skip
_TEXT = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{symbol: f"${name}$" for symbol, name in _MATH.items()},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "[": "{[}", "]": "{]}", "—": "---", "–": "--", "†": r"\dag{}",
}  # fmt: skip


def one_line(text: str) -> str:
    """No line break and no control character, which a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text)


def markdown(text: str) -> str:
    """An underscore inside a word, or a star that ends a cell, means nothing and is left alone."""
    special = r"[\\`\[\]<|~$]|&(?=[#\w]+;)|\*(?!$)|(?<![^\W_])_|_(?![^\W_])|^[#>]"
    return re.sub(special, r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    return "".join(map(_latex_character, one_line(text)))


def _latex_character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    kind, base = unicodedata.decomposition(character), unicodedata.normalize("NFKC", character)
    if kind.startswith(("<sub>", "<super>")):
        return f"${{}}{'_' if kind.startswith('<sub>') else '^'}{{{base}}}$"
    greek = re.fullmatch(r"GREEK SMALL LETTER (?!OMICRON)(\w+)", unicodedata.name(character, ""))
    return f"$\\{greek[1].lower()}$" if greek else character


def csv(cell: Any) -> Any:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    if not isinstance(cell, str) or re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", cell):
        return cell
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def label(text: str) -> str:
    """Matplotlib reads a pair of dollar signs as mathematics."""
    return one_line(text).replace("$", r"\$")
