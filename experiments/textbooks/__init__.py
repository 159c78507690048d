"""Classic examples and certified answers, run again."""
