"""Lightweight OpenPose (Osokin, 2018) for the NAO's skeleton."""
