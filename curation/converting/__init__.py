"""Labels in the forms of other tools."""
