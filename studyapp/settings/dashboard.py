"""The look and the logins of the dashboard."""
