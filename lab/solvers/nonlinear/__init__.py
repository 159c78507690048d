"""Nonlinear least squares: one damped loop, and the linear problems that it is given."""
