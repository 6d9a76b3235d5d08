"""Models' names without the folders of the researcher's computer, for a public export.

A server often calls its model by the path of its file, and so may a table of predictions.
"""

import re
from collections.abc import Sequence

# A name on a hub, such as google/siglip, is none of these.
PATH = re.compile(
    r"""
    (^|\s) (~\w*|\.\.?|[a-z]:)? /\S    # It starts at a root, a home, a dot or a drive,
    | \S \\ \S                         # or has Windows' separator,
    | ^ [^\s/]+ / [^/]* /              # or goes through two folders,
    | / .* \. (gguf|safetensors|onnx|pth?|ckpt|bin|h5|keras) \b  # or leads to a file of weights.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def without_folders(name: str) -> str:
    """The last part of a path. Any other name stays as it is."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1] if PATH.search(name) else name


def shortened_names(names: Sequence[str]) -> dict[str, str]:
    """What becomes of those that are paths. A number keeps apart two that end alike."""
    shortened: dict[str, str] = {}
    taken = {name.casefold() for name in names}
    for name in dict.fromkeys(names):
        if (last_part := without_folders(name)) == name:
            continue
        short, number = last_part, 1
        while short.casefold() in taken:
            number += 1
            short = f"{last_part} ({number})"
        taken.add(short.casefold())
        shortened[name] = short
    return shortened
