import gc
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labelling.lib import command
from labelling.lib.errors import Refusal
from labelling.lib.lookup import find_study
from labelling.models import Run


class Command(command.Command):
    help = "Write a study's results: report.html, with every table and figure as a file."

    def add_arguments(self, parser: CommandParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("slug", nargs="?", metavar="SLUG", help="a study")
        source.add_argument(
            "--from",
            dest="export",
            type=Path,
            metavar="EXPORT",
            help="an export's folder, or one table of answers, instead",
        )
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--template", help="stands in for an export's missing study.toml")
        parser.add_argument("--task", help="a table's task, where its columns do not tell")
        parser.add_argument(
            "--columns",
            action="append",
            metavar="OURS=THEIRS,...",
            help="a table's own names for our columns, such as participant=subj,label=response",
        )
        parser.add_argument("--photos", type=Path, metavar="DIR", help="a table's pictures")
        parser.add_argument("--mode", choices=Run.Mode.values, help="whose answers, as for export")

    def needs_home(self, options: dict[str, Any]) -> bool:
        return not options["export"]

    def handle(self, *args: Any, **options: Any) -> None:
        from analysis.report.painters import painters_started

        # Python would search the libraries for garbage again and again while they load.
        gc.set_threshold(100_000)
        with painters_started():
            page = self._write(options)
        self.stdout.write(f"Wrote {page}")

    def _write(self, options: dict[str, Any]) -> Path:
        from analysis.report.answers_table import parse_columns
        from analysis.report.build import report_study, write_report

        if options["export"]:
            if options["mode"]:
                raise Refusal("An export holds one kind of participant already. Leave out --mode.")
            columns = parse_columns(",".join(options["columns"] or []))
            page = write_report(
                options["export"],
                options["out"],
                options["template"],
                self.progress,
                options["task"],
                columns,
                options["photos"],
            )
        else:
            for name in ("template", "task", "columns", "photos"):
                if options[name]:
                    raise Refusal(f"A study has its own design. Use --{name} only with --from.")
            study = find_study(options["slug"])
            page = report_study(study, options["out"], options["mode"], self.progress)
        return page
