"""Elementary functions in pairs of floats, and the test of whether that is enough."""
