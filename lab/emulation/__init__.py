"""Run ordinary Python in a format."""
