"""Adding photos to a collection."""

from labelling.photos.importing.collect import Imported, import_images
from labelling.photos.importing.options import ImportOptions
from labelling.photos.importing.preview import Preview, preview_import

__all__ = ["ImportOptions", "Imported", "Preview", "import_images", "preview_import"]
