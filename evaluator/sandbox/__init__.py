"""Running teams' models: isolated, one frame at a time, with the clock outside."""
