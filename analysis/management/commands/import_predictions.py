from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.predictions import import_predictions
from analysis.training_summary import accuracy_text
from labelling import command
from labelling.lookup import find_collection


class Command(command.Command):
    help = "Store the predictions of anyone's model, to compare them with people's."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", type=Path, help="a table with classifier, image and label")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = find_collection(options["collection"])
        test_photos = collection.photos.dealable().count()
        for item in import_predictions(collection, options["file"]):
            if not item.imported:
                self.stdout.write(f"{item}: already stored by train, and left as it is.")
            elif item.n_test:
                self.stdout.write(
                    f"{item}: accuracy {accuracy_text(item)} on {item.n_test:,} of the "
                    f"{test_photos:,} test photos."
                )
            else:
                self.warn(f"'{item}' is stored, but labels no test photo. Studies show only those.")
