"""The ST-GCN that tells what a robot does from its skeletons."""
