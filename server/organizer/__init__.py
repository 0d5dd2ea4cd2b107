"""The organizers' pages, and the rules that only they need."""
