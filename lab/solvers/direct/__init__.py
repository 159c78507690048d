"""Factorisations that finish in a fixed number of steps, and the solvers built on them."""
