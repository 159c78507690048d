"""`compile=True`: translate a function into the steps of `lab.arithmetic.programs`, and run it."""
