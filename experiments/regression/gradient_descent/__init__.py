"""Gradient descent: its rate, its scaling, its noise and its precision."""
