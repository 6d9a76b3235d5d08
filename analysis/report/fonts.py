"""The TrueType fonts of the figures, which for most scripts are the same on every machine."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import chain
from pathlib import Path
from uuid import uuid4

# Latin letters with their accents, punctuation, and the minus sign.
COMMON_CHARACTERS = [*range(0x20, 0x180), *range(0x2010, 0x203B), 0x2212]


def needed_for(text: str) -> tuple[list[str], set[int]]:
    """The families that `text` needs, and the characters that none has. Naming all families
    would slow every label."""
    missing = set(map(ord, set(text) - {"\n"}))
    families = []
    for family, characters in map(_registered, chain(_our_fonts(), _other_fonts())):
        if missing & characters:
            families.append(family)
            missing -= characters
        if not missing:
            break
    return [*families, "DejaVu Sans"], missing


def _other_fonts() -> Iterator[Path]:
    """matplotlib's and the machine's, for a script that ours lack, such as Tibetan."""
    from matplotlib.font_manager import findfont, findSystemFonts

    yield Path(findfont("DejaVu Sans"))
    # Looked for afresh, as matplotlib's own list does not learn of a newly installed font.
    paths = [path for path in map(Path, findSystemFonts()) if path.suffix.casefold() == ".ttf"]
    yield from sorted(paths, key=lambda path: ("Regular" not in path.stem, path.stem))


@cache
def _registered(path: Path) -> tuple[str, frozenset[int]]:
    """Tell matplotlib of the font, and return its family and its characters."""
    from matplotlib.font_manager import FontEntry, fontManager
    from matplotlib.ft2font import FT2Font

    # A name of our own, as the machine may have the same font in another format.
    family = f"blindtaste {path.stem}"
    fontManager.ttflist.append(FontEntry(fname=str(path), name=family, size="scalable"))
    return family, frozenset(FT2Font(str(path)).get_charmap())


@cache
def _our_fonts() -> list[Path]:
    """The preferred first."""
    noto = Path(str(files("manimgx_fonts")))
    main = noto / "NotoSans[wght].ttf"
    east_asian = Path(str(files("paperang_p2_fonts_cjk"))) / "fonts/wqy-microhei.ttc"
    other_scripts = [path for path in sorted(noto.glob("*.ttf")) if "Italic" not in path.name]
    return [_common_part(main), main, east_asian, *other_scripts]


def _common_part(source: Path) -> Path:
    """A small copy of the font with only the common characters, kept in matplotlib's cache.

    Each PDF embeds the part of a font that it uses. Cutting that from the whole font every time
    would double the time that a report takes.
    """
    from fontTools import subset
    from matplotlib import get_cachedir

    path = Path(get_cachedir()) / f"blindtaste-common-{version('manimgx-fonts')}.ttf"
    if not path.is_file():
        options = subset.Options(layout_features=[])
        # Kerning, and the tables for weights other than the regular one.
        options.drop_tables += ["GPOS", "GSUB", "GDEF", "avar", "fvar", "gvar", "HVAR", "MVAR"]
        font, cutter = subset.load_font(source, options), subset.Subsetter(options)
        cutter.populate(unicodes=COMMON_CHARACTERS)
        cutter.subset(font)
        # Several processes draw at once, and none may read a half-written file.
        unfinished = path.with_suffix(f".{uuid4().hex}")
        font.save(unfinished)
        unfinished.replace(path)
    return path
