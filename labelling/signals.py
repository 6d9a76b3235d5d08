from django.dispatch import Signal

answers_erased = Signal()
"""Sent after the commit, with `study` and `participants` (ids), so that stored copies go too."""
