import gc
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from analysis.classifiers.forecast import with_forecast
from analysis.classifiers.training_summary import summary
from analysis.vision.catalogue import BACKBONES, MODELS, PAPER_SETS
from labelling.lib import command
from labelling.lib.folders import staged, without_manifest
from labelling.lib.lookup import find_collection

TABLES = ["classifiers", "classifier_confusion", "audit", "audit_duplicates"]


class Command(command.Command):
    help = "Train classifiers on a collection, score them, and audit it for shortcuts."

    def add_arguments(self, parser: CommandParser) -> None:
        short_names = ", ".join(name for name in BACKBONES if name != "dnn")
        parser.add_argument("collection")
        parser.add_argument(
            "--features",
            type=command.listed,
            help=f"some of {','.join(PAPER_SETS)} (default: all of them, and SigLIP)",
        )
        parser.add_argument(
            "--models",
            type=command.listed,
            help=f"some of {','.join(MODELS)} (default: all of them)",
        )
        parser.add_argument(
            "--backbone",
            metavar="NAME",
            help=f"a further pretrained model: a hub name, a folder, or one of {short_names}",
        )
        parser.add_argument(
            "--out", type=Path, metavar="DIR", help="where the tables go (default: in the home)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        # Searching the libraries for garbage, again and again as they load, would take a second.
        gc.set_threshold(100_000)
        from analysis.classifiers.training import train
        from analysis.classifiers.training_tables import write_training

        collection = find_collection(options["collection"])
        out = options["out"] or Path(settings.BLINDTASTE_HOME, "results", "train", collection.slug)
        choices = options["features"], options["models"], options["backbone"]
        expected = [f"{name}.csv" for name in TABLES]
        older = [] if options["out"] else without_manifest(out)
        # First, so that a bad --out is refused before the long work.
        with staged(out, "train", expected, taken_over=older) as folder:
            # The progress bars step aside for what is written to this stream, and no other.
            progress = with_forecast(self.progress, lambda line: print(line, file=sys.stderr))
            training = train(collection, *choices, progress)
            self.log(collection, "Trained classifiers")
            write_training(training, folder)
        self.stdout.write("\n".join(summary(training)))
        for note in training.notes:
            self.warn(note)
        self.stdout.write(f"\nWrote classifiers.csv, the confusion matrices and the audit to {out}")
