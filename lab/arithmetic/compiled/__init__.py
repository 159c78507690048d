"""Rounding rules, kernels and loops. No other folder imports Numba."""
