"""Jinja pages, their static files, and the filters and charts that they use."""
