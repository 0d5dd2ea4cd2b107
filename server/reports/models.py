"""Rulings and issued reports."""
