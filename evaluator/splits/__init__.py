"""Labels and images."""
