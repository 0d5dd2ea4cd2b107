"""Taking a submitted model through the sandbox."""
