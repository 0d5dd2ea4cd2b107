"""People, teams and what each may do."""
