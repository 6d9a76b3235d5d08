import textwrap
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labelling.lib import command
from labelling.lib.lookup import find_study


def share(text: str) -> float:
    """An argument type for 0.05 or 5%."""
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ArgumentTypeError(f"'{text}' is not a share such as 0.05 or 5%")
    return value


class Command(command.Command):
    help = "Show the photos that a quota needs, and the precision and power that it gives."

    def add_arguments(self, parser: CommandParser) -> None:
        design = parser.add_mutually_exclusive_group()
        design.add_argument("slug", nargs="?", metavar="SLUG", help="a study")
        design.add_argument("--template", help="or a template (default: food-origin)")
        design.add_argument("--file", type=Path, help="or a study file")
        counts: dict[str, Any] = {"type": command.positive, "metavar": "N"}
        parser.add_argument("--quota", nargs="+", help="per arm; give several to compare", **counts)
        parser.add_argument("--judgements", help="people per photo", **counts)
        parser.add_argument(
            "--conditions", help="how many (default: those of the study's photos)", **counts
        )
        parser.add_argument(
            "--effect-size",
            type=float,
            default=0.2,
            metavar="SD",
            help="the difference in ratings that you want to find (default: 0.2)",
        )
        for option, default, meaning in (
            ("--accuracy", 0.5, "the accuracy that you expect"),
            ("--difference", 0.05, "the difference in accuracy that you want to find"),
            ("--person-icc", 0.05, "the share of the variance that lies between people"),
            ("--photo-icc", 0.1, "the share of the variance that lies between photos"),
            ("--effect-icc", 0.01, "the share by which people, and photos, differ in an effect"),
            ("--test-share", 0.3, "as for import_images"),
        ):
            text = f"{meaning} (default: {default})"
            parser.add_argument(option, type=share, default=default, metavar="SHARE", help=text)

    def needs_home(self, options: dict[str, Any]) -> bool:
        return bool(options["slug"])

    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.report.plan import plan, plan_notes
        from analysis.stats.planning import Assumptions
        from analysis.taskkinds.base import PlanOptions
        from labelling import design
        from labelling.design.lifecycle import resized
        from labelling.design.storage import spec_of

        study = find_study(options["slug"]) if options["slug"] else None
        if study:
            spec = spec_of(study)
        elif options["file"]:
            spec = design.read_study_file(options["file"])
        else:
            spec = design.template(options["template"] or "food-origin")
        specs = [
            resized(spec, quota, options["judgements"]) for quota in options["quota"] or [None]
        ]
        assumed = Assumptions(
            options["accuracy"], options["person_icc"], options["photo_icc"], options["effect_icc"]
        )
        asked = PlanOptions(
            assumed,
            options["difference"],
            options["test_share"],
            study,
            options["conditions"],
            options["effect_size"],
        )
        table = plan(specs, asked)
        self.stdout.write(table.rename_axis(columns="Quota per arm").to_string())
        for note in plan_notes(spec, asked):
            self.stdout.write("\n" + textwrap.fill(note, 80))
