"""A classifier as JSON. docs/reference/saving.md defines the format."""
