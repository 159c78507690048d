"""Keep text as text in Markdown, LaTeX, CSV and plot labels."""

import re
from collections.abc import Callable
from unicodedata import decomposition, normalize

from anyascii import anyascii

_GREEK = r"""
    \alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi
    \rho \varsigma \sigma \tau \upsilon \phi \chi \psi \omega
    A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega
"""
_MATH = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK.split(), strict=True)),
    "×": r"\times", "·": r"\cdot", "≤": r"\le", "≥": r"\ge", "≈": r"\approx", "‖": r"\|",
    "√": r"\surd", "→": r"\to", "∞": r"\infty", "±": r"\pm", "−": "-", "<": "<", ">": ">",
    "|": "|", "…": r"\dots", "*": "*", "≠": r"\ne", "∂": r"\partial", "∇": r"\nabla",
    "∑": r"\Sigma", "∆": r"\Delta", "∫": r"\int", "∈": r"\in", "′": "'", "⁄": "/",
}  # fmt: skip
_TEXT = {
    **{symbol: symbol for symbol in "¡¢£¤¥¦§©¬®°¶¿ÆØßæ÷øıŁłŒœ‘’“”•‰₦₩₫€₱←↑↓"},  # LaTeX has these.
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{symbol: f"${name}$" for symbol, name in _MATH.items()},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "[": "{[}", "]": "{]}", "—": "---", "–": "--", "†": r"\dag{}", "‡": r"\ddag{}",
}  # fmt: skip
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d",
    "\u0327": "c",
}  # fmt: skip
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}

# Every LaTeX comes with the AMS's Cyrillic font. It borrows the name of a primitive, inside a
# group, because a new name would be undefined when a caption goes into the list of tables.
_CYRILLIC_FONT = r"\font\nullfont=wncyr10 at1em\nullfont"
_CYRILLIC = {  # the font's letters, by position
    letter: rf"\char{position}"
    for first, letters in (
        (0, "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя"),
        (65, "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ"),
        (94, "ЬЪ"),
        (97, "абцдефгхијклмнопчрстувщшыз"),
        (126, "ьъ"),
    )
    for position, letter in enumerate(letters, first)
} | {"Ї": r"\accent32\char4", "ї": r"\accent32\char61"}


def one_line(text: str) -> str:
    """No line break and no control character, which a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text)


def around_math(
    text: str, escape: Callable[[str], str], formula: Callable[[str], str] = "${}$".format
) -> str:
    """Escape all but the formulas between dollar signs. A dollar after a backslash is a dollar."""
    parts = re.split(r"(?<!\\)\$", one_line(text))
    if len(parts) % 2 == 0 or "" in parts[1::2]:
        raise ValueError(f"a formula needs one $ on each side, and a dollar is \\$: {text}")
    return "".join(
        formula(part) if k % 2 else escape(part.replace(r"\$", "$")) for k, part in enumerate(parts)
    )


def markdown(text: str) -> str:
    """An underscore inside a word, or a star that ends a cell, means nothing and is left alone."""
    special = r"[\\`\[\]<|~$]|&(?=[#\w]+;)|\*(?!$)|(?<![^\W_])_|_(?![^\W_])|^[#>]"
    return re.sub(special, r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    """ASCII and a few signs that need no package. What LaTeX has no font for is transliterated."""
    pieces = re.findall(r"[\u0400-\u052f]+|.[\u0300-\u036f]*", normalize("NFC", one_line(text)))
    return "".join(map(_latex_piece, pieces))


def _latex_piece(piece: str) -> str:
    """A Cyrillic word, or one character with its accents."""
    if piece in _TEXT or piece.isascii():
        return _TEXT.get(piece, piece)
    if set(piece) <= _CYRILLIC.keys():  # The kerns stop the font from joining т and с into ц.
        return "{" + _CYRILLIC_FONT + r"\kern0pt".join(map(_CYRILLIC.__getitem__, piece)) + "}"
    if (plain := normalize("NFKC", piece)) != piece:
        script = _SCRIPTS.get(decomposition(piece[0]).partition(" ")[0], "")
        return f"{script}{{{latex(plain)}}}"
    base, *marks = list(normalize("NFD", piece))
    if (base in _TEXT or base.isascii()) and len(marks) == 1 and marks[0] in _ACCENTS:
        return "\\" + _ACCENTS[marks[0]] + "{" + latex(base) + "}"
    if base in _TEXT:
        return _TEXT[base]
    return latex(anyascii(piece) or " ".join(f"U+{ord(each):04X}" for each in piece))


def csv(cell: object) -> object:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    if not isinstance(cell, str) or re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", cell):
        return cell
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def label(text: str) -> str:
    """Matplotlib reads a pair of dollar signs as mathematics."""
    return one_line(text).replace("$", r"\$")
