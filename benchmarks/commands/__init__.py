"""Every feature, timed through the command, the dashboard and the API at two sizes."""
