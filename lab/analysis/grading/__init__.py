"""`lab.grade`: is an algorithm backward stable? Each file in `problems/` is one task to set."""
