"""What users' own functions are compiled from. `lab.arithmetic.programs` is the way in."""
