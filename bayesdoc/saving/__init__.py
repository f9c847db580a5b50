"""Models, classifiers, calibrators and losses as JSON. docs/reference/saving.md has the format."""
