"""The numbers of a format, and what rounding does to a sum."""
