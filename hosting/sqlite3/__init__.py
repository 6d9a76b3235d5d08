"""Django's SQLite backend, as web workers use it. Django looks for it in `base`."""
