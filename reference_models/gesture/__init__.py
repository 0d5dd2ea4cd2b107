"""The kick and ready networks, after B-Human's description of them."""
