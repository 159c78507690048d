"""Test problems, and readers for users' own."""

from lab.data.matrices import (
    hilbert,
    kahan,
    lauchli,
    prescribed,
    vandermonde,
    wilkinson,
    with_singular_values,
)
from lab.data.networks import levelling_network
from lab.data.scenes import camera_scene

__all__ = [
    "camera_scene",
    "hilbert",
    "kahan",
    "lauchli",
    "levelling_network",
    "prescribed",
    "vandermonde",
    "wilkinson",
    "with_singular_values",
]
