"""Whole participants a second, beside oTree. Run it with `python -m benchmarks.serving`."""
