"""Factorisations that find the rank, and solutions of minimum norm."""
