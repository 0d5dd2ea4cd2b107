"""A small network for the field and its lines."""
