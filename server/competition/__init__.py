"""The rules, the splits and the phases."""
