"""Verdicts on a user's function or data: where the digits went, and what to do."""
