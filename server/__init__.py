"""The competition server: a package per subject."""
