"""The coding of free text."""
