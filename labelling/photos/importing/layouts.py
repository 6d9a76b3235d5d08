"""What the folders around a set of pictures say about their classes and their split.

torchvision, Keras, Hugging Face and most Kaggle sets agree on a folder per class, which may lie
in folders for training, validation and testing, inside any number of wrapping folders.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from labelling.design.spec import plain_name
from labelling.lib.errors import some_of

TRAIN, VALIDATION, TEST = "train", "validation", "test"
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], TEST),
}
STORES = {"images", "image", "img", "imgs", "jpegimages", "data", "dataset"}
"""Folders in which data sets keep their pictures, beside others for masks and the like."""
UNSORTED = {"unsorted", "unlabeled", "unlabelled", "unclassified", "unsortiert", "未分类"}
"""A lone folder with one of these words in its name is no class."""
NO_CLASSES = STORES | {
    *("photos", "pictures", "pics", "files", "stimuli", "set", "jpg", "png", "all", "export"),
    *("unknown", "unlabeled", "unlabelled", "fotos", "bilder", "照片", "图片"),
}
"""A folder of such a name is no class, unless there are others beside it."""
PORTIONS = {"images", "image", "img", "imgs", "batch", "chunk", "shard", "fold"}
"""Numbered folders with one of these words only share out the files."""
ANNOTATIONS = {"masks", "annotations", "labels", "segmentations", "segmentationclass"}


@dataclass
class Layout:
    wrapper: str = ""
    """The folders around everything, with the last slash."""
    classes: dict[str, str] = field(default_factory=dict)
    parts: dict[str, str] = field(default_factory=dict)
    """TRAIN, VALIDATION or TEST. Like `classes`, it has only the names for which folders say."""
    strays: set[str] = field(default_factory=set)
    """Pictures that lie beside the class folders."""
    notes: list[str] = field(default_factory=list)
    """How the classes were arrived at, where that is not plain."""
    lone_class: bool = False
    """Whether all there is to go by is one folder, whose name the collection does not know."""
    doubt: str = ""
    """Why the classes cannot be trusted, and what to do about it."""

    @property
    def classes_for_a_table(self) -> dict[str, str]:
        """A table's photos usually share one folder, whatever they show."""
        return {} if self.doubt or self.lone_class else self.classes


@dataclass
class Folder:
    name: str = ""
    loose: list[str] = field(default_factory=list)
    """The whole paths of the pictures that lie directly in it."""
    folders: dict[str, "Folder"] = field(default_factory=dict)

    def everything(self) -> list[str]:
        return self.loose + [name for inner in self.folders.values() for name in inner.everything()]

    def nested_count(self) -> int:
        return len(self.everything()) - len(self.loose)


def read_layout(
    names: Iterable[str],
    known_classes: Collection[str] = (),
    zip_name: str = "",
    adding: bool = False,
) -> Layout:
    """`zip_name` is without its ending: a zip is usually named after the folder that it wraps.

    `adding` says that the collection has photos already.
    """
    reader = _Reader({plain_name(name) for name in known_classes}, zip_name, adding)
    reader.read(_tree(names), outermost=True)
    return reader.layout


def part_named(name: str) -> str:
    """The part of the split that a name such as val, train2017 or seg_test speaks of, or ""."""
    return next((SPLIT_WORDS[word] for word in _words(name) if word in SPLIT_WORDS), "")


def is_part(name: str) -> bool:
    """Whether the name can mean nothing else, as train_images can and train_station cannot."""
    return bool(part_named(name)) and set(_other_words(name)) <= NO_CLASSES


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return [word for word in re.split(r"[-._ \d]+", spaced) if word]


def _other_words(name: str) -> tuple[str, ...]:
    return tuple(word for word in _words(name) if word not in SPLIT_WORDS)


def _split_folders(names: Collection[str]) -> set[str]:
    """Those of these neighbours that are parts of a split. It takes two parts, named alike."""
    alike = defaultdict(set)
    for name in filter(part_named, names):
        alike[() if is_part(name) else _other_words(name)].add(name)
    splits = [group for group in alike.values() if len(set(map(part_named, group))) > 1]
    return set().union(*splits)


def _tree(names: Iterable[str]) -> Folder:
    root = Folder()
    for name in names:
        folder = root
        for step in name.split("/")[:-1]:
            if step not in folder.folders:
                folder.folders[step] = Folder(step)
            folder = folder.folders[step]
        folder.loose.append(name)
    return root


class _Reader:
    def __init__(self, known_classes: set[str], zip_name: str, adding: bool) -> None:
        self.known_classes, self.zip_name = known_classes, zip_name
        self.joins_unlabelled = adding and not known_classes
        self.layout = Layout()

    def read(self, folder: Folder, outermost: bool = False) -> None:
        """Read a folder that is itself no class. Only `outermost` wrappers leave the names."""
        if not folder.folders:
            return
        if parts := _split_folders(folder.folders):
            self._read_split(folder, parts)
        elif len(folder.loose) > folder.nested_count():
            self.layout.doubt = (
                f"Most photos lie in no folder, but some lie in {some_of(folder.folders)}. Put "
                "each photo in its class's folder, or all in one folder if they have no class."
            )
        elif len(folder.folders) == 1:
            self._read_lone_folder(folder, outermost)
        else:
            self._read_classes(folder)

    def _read_split(self, folder: Folder, parts: set[str]) -> None:
        others = [name for name in folder.folders if name not in parts]
        if others and not any(folder.folders[name].folders for name in parts):
            self.layout.doubt = (
                f"The folders {some_of(sorted(parts))} look like a split, and {some_of(others)} "
                "like classes. Move one kind away, or list the photos in a table photos.csv."
            )
        elif others:
            self.layout.notes.append(
                f"Beside the split's folders, and no class: {some_of(others)}."
            )
        self.layout.strays.update(folder.loose)
        for name, inner in folder.folders.items():
            if name in parts:
                self.layout.parts |= dict.fromkeys(inner.everything(), part_named(name))
            elif others and inner.loose and plain_name(name) in self._classes_in(folder, parts):
                self.layout.doubt = (
                    f"The class folder {name} lies beside {some_of(sorted(parts))}. "
                    "Move its photos into one of those."
                )
            self.read(inner)

    def _classes_in(self, folder: Folder, parts: set[str]) -> set[str]:
        return {plain_name(name) for part in parts for name in folder.folders[part].folders}

    def _read_lone_folder(self, folder: Folder, outermost: bool) -> None:
        (inner,) = folder.folders.values()
        name = plain_name(inner.name)
        self.layout.strays.update(folder.loose)
        wraps = len(inner.loose) <= inner.nested_count()
        repeats = name == plain_name(folder.name or self.zip_name)
        unsorted = bool(UNSORTED.intersection(_words(inner.name)))
        unsorted = unsorted or (outermost and self.joins_unlabelled)
        if name in self.known_classes and not _split_folders(inner.folders):
            self._read_classes(folder)
        elif is_part(inner.name):
            for picture in inner.everything():
                self.layout.parts.setdefault(picture, part_named(inner.name))
            self.read(inner)
        elif wraps or repeats or unsorted or name in NO_CLASSES:
            if outermost:
                self.layout.wrapper += f"{inner.name}/"
            if outermost and not inner.folders:
                self.layout.notes.append(
                    f"The one folder {inner.name} is not taken for a class. If it is one, import "
                    "it together with the other classes' folders."
                )
            self.read(inner, outermost)
        else:
            self._read_classes(folder)
            self.layout.lone_class = outermost
            if outermost:
                self.layout.notes.append(
                    f"The one folder {inner.name} is taken for a class. If its photos have none, "
                    "call it photos."
                )

    def _read_classes(self, folder: Folder) -> None:
        self.layout.strays.update(folder.loose)
        deeper = Counter(name for inner in folder.folders.values() for name in inner.folders)
        parts = _split_folders(deeper)
        for name, inner in folder.folders.items():
            self.layout.classes |= dict.fromkeys(inner.everything(), name.strip())
            for part in parts & inner.folders.keys():  # As in cat/train and cat/test.
                self.layout.parts |= dict.fromkeys(
                    inner.folders[part].everything(), part_named(part)
                )
        if cause := _why_no_classes(folder, parts, deeper):
            self.layout.doubt = (
                f"It is not clear which folders are the classes: {cause}. Import only the folder "
                "that holds the class folders, or list the photos in a table photos.csv."
            )
        elif below := sorted(deeper.keys() - parts):
            self.layout.notes.append(
                f"Deeper folders, such as {some_of(below, 3)}, belong to the class above them."
            )


def _why_no_classes(folder: Folder, parts: set[str], deeper: Counter[str]) -> str:
    """What speaks against taking the folders in this one for classes."""
    plain = {plain_name(name) for name in folder.folders}
    if plain & STORES and plain & ANNOTATIONS:
        return f"{some_of(folder.folders)} look like pictures and their annotations"
    unnumbered = {tuple(_words(name)) for name in folder.folders}
    if len(plain) > 1 and len(unnumbered) == 1 and PORTIONS.intersection(*unnumbered):
        return f"{some_of(folder.folders, 3)} look like portions of one set"
    for name, inner in folder.folders.items():
        if len(inner.folders) > 1 and plain_name(name) in STORES:
            return f"{name} holds {some_of(inner.folders, 3)}, but has other folders beside it"
        if is_part(name) and sum(deeper[below] > 1 for below in inner.folders) > 1:
            return f"{name} looks like part of a split, but the folders beside it do not"
        for part in parts & inner.folders.keys():
            if len(inner.folders[part].folders) > 1:
                return f"there are some above {name}/{part}, and some below it"
    return ""
