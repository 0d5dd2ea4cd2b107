"""What the tracks share that give each image or clip one class."""
