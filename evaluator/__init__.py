"""Everything that a team also runs at home: reading, judging, summarising and running models."""
