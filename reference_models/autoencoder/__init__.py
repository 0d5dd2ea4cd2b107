"""The variational autoencoder with which `split select` tells similar images from new ones."""
