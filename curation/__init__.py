"""Making a split."""
