"""Record a run on a tape, play it again with more bits, and differentiate along it."""
