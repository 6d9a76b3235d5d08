"""The whole home in one zip file, in a form that any database and any later release can read."""
