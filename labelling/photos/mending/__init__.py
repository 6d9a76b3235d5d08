"""Changing a collection after its import. A change is planned, shown, made, and can be undone."""

from labelling.photos.mending.applying import apply
from labelling.photos.mending.effects import effects_of
from labelling.photos.mending.plans import Plan, plan_changes, plan_undo

__all__ = ["Plan", "apply", "effects_of", "plan_changes", "plan_undo"]
