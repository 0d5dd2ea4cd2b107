"""What a model costs, and whether a robot can afford it."""
