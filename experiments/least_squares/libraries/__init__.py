"""What the libraries do inside: orthogonality, rank, damping, refinement and streams."""
