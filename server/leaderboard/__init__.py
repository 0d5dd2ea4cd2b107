"""Rankings, final entries and the reveal."""
