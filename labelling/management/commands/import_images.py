from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from labelling.lib import command


class Command(command.Command):
    help = "Add photos to a collection. Importing again adds only what is new."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection", help="its name; the first import makes it")
        parser.add_argument(
            "path", help="a folder or zip of photos, or a table with a column image"
        )
        parser.add_argument(
            "--test-share",
            type=float,
            help="the share of each class that is kept for testing and studies "
            "(default: 0.3, and later that of the first import)",
        )
        parser.add_argument(
            "--frame", choices=["square", "keep"], help="cut square (the default), or keep shapes"
        )
        parser.add_argument(
            "--size",
            type=command.positive,
            metavar="PX",
            help="default: the largest, up to 800, that 95%% of every class's photos fill",
        )
        parser.add_argument(
            "--lossless", action="store_true", help="store PNG, where JPEG would change a stimulus"
        )
        parser.add_argument(
            "--classes", metavar="FILE", help="a table with each class's family and recipe"
        )
        parser.add_argument(
            "--keep-copies", action="store_true", help="set no photo aside as a copy of another"
        )
        parser.add_argument(
            "--ignore-lookalikes",
            action="store_true",
            help="let look-alikes fall on both sides of the split",
        )
        parser.add_argument(
            "--encoding", help="of file names and tables that are not UTF-8, such as gbk"
        )
        parser.add_argument(
            "--update",
            action="store_true",
            help="correct the classes and columns of photos that are there already",
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="say what was understood, and store nothing"
        )

    def handle(self, *args: Any, collection: str, path: str, **options: Any) -> None:
        from labelling.photos.importing import ImportOptions, import_images, preview_import

        names = (
            "test_share",
            "frame",
            "size",
            "lossless",
            "classes",
            "keep_copies",
            "ignore_lookalikes",
            "encoding",
            "update",
        )
        chosen = ImportOptions(**{name: options[name] for name in names})
        if options["dry_run"]:
            lines = preview_import(collection, path, chosen, self.progress).summary()
        else:
            started = timezone.now()
            imported = import_images(collection, path, chosen, self.progress)
            mends = imported.collection.mends.filter(created_at__gte=started).defer("photos")
            for mend in mends.order_by("pk"):
                self.log(imported.collection, mend.summary)
            if imported.added:
                self.log(imported.collection, f"Added {imported.added:,} photos")
            lines = imported.summary()
        self.stdout.write("\n".join(lines))
