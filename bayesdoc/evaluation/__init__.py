"""Judge a rule by what happened."""
