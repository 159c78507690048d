"""Test problems, and readers for users' own."""

from lab.data.matrices import hilbert, kahan, lauchli, prescribed, vandermonde, with_singular_values

__all__ = ["hilbert", "kahan", "lauchli", "prescribed", "vandermonde", "with_singular_values"]
