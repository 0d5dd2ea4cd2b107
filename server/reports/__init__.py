"""Rulings and qualification reports."""
