"""Regression as machine learning has it: features, losses and gradient descent."""
