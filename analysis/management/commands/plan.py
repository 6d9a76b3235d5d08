import textwrap
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.report.plan_defaults import EFFECT_SIZE, SHARES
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
            default=EFFECT_SIZE,
            metavar="SD",
            help=f"the difference in ratings that you want to find (default: {EFFECT_SIZE})",
        )
        for name, (default, meaning) in SHARES.items():
            option, text = f"--{name.replace('_', '-')}", f"{meaning} (default: {default})"
            parser.add_argument(option, type=share, default=default, metavar="SHARE", help=text)

    def needs_home(self, options: dict[str, Any]) -> bool:
        return bool(options["slug"])

    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.report.plan import plan_quotas
        from labelling import design
        from labelling.design.storage import spec_of

        study = find_study(options["slug"]) if options["slug"] else None
        if study:
            spec = spec_of(study)
        elif options["file"]:
            spec = design.read_study_file(options["file"])
        else:
            spec = design.template(options["template"] or "food-origin")
        given = {
            name: options[name] for name in ("judgements", "conditions", "effect_size", *SHARES)
        }
        table, notes = plan_quotas(spec, study, options["quota"], **given)
        self.stdout.write(table.rename_axis(columns="Quota per arm").to_string())
        for note in notes:
            self.stdout.write("\n" + textwrap.fill(note, 80))
