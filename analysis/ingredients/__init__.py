"""Which ingredients a photo shows."""
