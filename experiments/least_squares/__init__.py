"""The chapter on programming least squares: which method keeps its digits, and why."""
