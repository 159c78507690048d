"""A function run over a grid of points, in parallel and with a cache."""
