"""The little formatting that a researcher's texts may have: bold, italics, lists and links."""

from functools import lru_cache

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["emphasis", "list", "link", "autolink", "newline", "escape"]
)


@lru_cache(maxsize=1024)
def formatted(text: str) -> SafeString:
    """HTML in the text stays text, and the library refuses links that would run a script."""
    # In a new tab, as following a link must not take someone out of the study or its frame.
    html = _MARKDOWN.render(text).replace("<a href=", '<a target="_blank" rel="noopener" href=')
    return mark_safe(html)
