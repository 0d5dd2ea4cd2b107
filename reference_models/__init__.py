"""The networks of the papers, and a small detector that fits the NAO."""
