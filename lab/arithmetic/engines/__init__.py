"""What computes behind an array: compiled kernels for binary formats, libraries for the rest."""
