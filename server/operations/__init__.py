"""Serving, health, logs, backups and diagnosis."""
