"""`lab.grade`: is an algorithm stable? Each file in `problems/` is one task to set."""
