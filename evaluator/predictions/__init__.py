"""A reader per file format, into one columnar form."""
