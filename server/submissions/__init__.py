"""From an upload to its scorecards."""
