"""Random soccer scenes, and a small ray caster that draws and labels them."""
