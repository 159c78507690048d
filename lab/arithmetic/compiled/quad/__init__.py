"""The kernels of float128, whose numbers are 128-bit patterns."""
