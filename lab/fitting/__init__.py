"""Store a problem in a format, solve it, and measure the answer."""
