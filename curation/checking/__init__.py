"""Finding the faults of a split."""
