"""The right answer: mpmath's, with exact shortcuts, and the digits that another answer has."""

from lab.reference.definition import by_definition
from lab.reference.solutions import lstsq

__all__ = ["by_definition", "lstsq"]
