from typing import Any

from django import template
from django.utils.safestring import mark_safe

from analysis.vision.classifier_names import classifier_name
from dashboard.design.key_names import FLAGS
from labelling.design.storage import spec_of
from labelling.models import Study

register = template.Library()
register.filter(classifier_name)


@register.filter
def asks_for_classes(study: Study) -> bool:
    """Not a study without blocks: its people are tested, rather than asked for labels."""
    return any(block.task == "classify" for block in spec_of(study).blocks)


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.1%}" if isinstance(share, int | float) else "–"


@register.filter
def minutes(seconds: float | None) -> str:
    return "{}:{:02d}".format(*divmod(round(seconds), 60)) if seconds is not None else "–"


@register.filter
def words(key: Any) -> str:
    return FLAGS.get(key) or str(key).replace("_", " ").capitalize()


@register.filter
def block_key(place: str) -> str:
    """Of a place such as `blocks.liking.scales`."""
    return place.split(".")[1]


@register.filter
def thousands(number: Any) -> str:
    return f"{number or 0:,}"


@register.filter
def shaded(shares: list[Any]) -> str:
    """A row of a heat map. Not a template loop, as many classes make thousands of cells."""
    cells = (
        f'<td class="shade-{round(10 * share.value)}" title="{share.part:d}">{share.value:.0%}</td>'
        if share.part
        else "<td></td>"
        for share in shares
    )
    return mark_safe("".join(cells))  # Numbers alone.
