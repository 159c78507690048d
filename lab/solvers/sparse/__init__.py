"""Normal equations of sparse matrices, such as survey networks."""
