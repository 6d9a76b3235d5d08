"""From an export to a page of results, with its tables and figures as files."""
