"""Adding photos to a collection."""

from labelling.importing.collect import Imported, import_images

__all__ = ["Imported", "import_images"]
