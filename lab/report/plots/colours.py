"""The lab's colours. Most are Okabe and Ito's or Paul Tol's, made for colour-blind readers."""

from typing import TypedDict


class Style(TypedDict):
    color: str
    linewidth: float
    zorder: float


BLUE, RED, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, INDIGO, BROWN = "#CC79A7", "#56B4E9", "#332288", "#7A4A12"
WINE, VIOLET, OLIVE, SLATE, GREY = "#882255", "#8F4FE0", "#999933", "#5F7480", "#777777"
PALETTE = BLUE, RED, GREEN, ORANGE, PINK, SKY, INDIGO, BROWN
# Methods share a colour only if they are not usually drawn together.
METHOD_COLOURS = {
    "sums": RED, "normal": ORANGE, "cgs": PINK, "mgs": BLUE, "householder": GREEN, "svd": SKY,
    "refined": INDIGO, "centred": BROWN, "inverse": WINE, "cgs2": VIOLET, "mgs_qtb": SLATE,
    "givens": BROWN, "pivoted": RED, "cgls": "#004488", "lsqr": OLIVE, "gd": "#661100",
    "truncated": BROWN, "ridge": BLUE,
}  # fmt: skip
GUIDE: Style = {"color": "black", "linewidth": 1.2, "zorder": 2.5}
THEORY: Style = {"color": "#cfcfcf", "linewidth": 6, "zorder": 0.9}  # a broad stripe, behind all


def colour(name: object, index: int = 0) -> str:
    """A method's colour throughout the lab. Anything else takes the palette's next."""
    return METHOD_COLOURS.get(str(name), PALETTE[index % len(PALETTE)])
