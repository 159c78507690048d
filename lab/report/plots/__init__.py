"""Plot helpers. They draw on the axes they are given and touch no global setting."""

from lab.report.plots.colours import BLUE, GREEN, GREY, GUIDE, ORANGE, RED, SKY, THEORY, colour
from lab.report.plots.heat_maps import digits_label, heat_map
from lab.report.plots.labels import label_ends
from lab.report.plots.layout import format_panels, groups, legend, panels
from lab.report.plots.lines import curves, digits_axis, digits_panel

__all__ = [
    "BLUE", "GREEN", "GREY", "GUIDE", "ORANGE", "RED", "SKY", "THEORY", "colour", "curves",
    "digits_axis", "digits_label", "digits_panel", "format_panels", "groups", "heat_map",
    "label_ends", "legend", "panels",
]  # fmt: skip
