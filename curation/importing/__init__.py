"""From recordings to the images of a split."""
