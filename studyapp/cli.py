"""The `blindtaste` command. Its overview is printed without starting Django, to be instant."""

import atexit
import gc
import os
import sys
from difflib import get_close_matches

COMMANDS = {
    "Try it": {
        "demo": "set up a sample study and serve it",
        "serve": "serve the participants' pages, the dashboard and the API",
    },
    "Photos and classifiers": {
        "import_images": "add photos to a collection from a folder, a zip or a table",
        "make_versions": "make blurred, noisy, faint, grey or turned versions of the photos",
        "photos": "write a collection as a table to correct, or undo a correction",
        "train": "train classifiers on a collection",
        "import_predictions": "add the predictions of anyone's model",
        "ingredients": "learn to name the ingredients in a photo",
        "similarity": "compare representations, or find photos like one",
    },
    "Studies": {
        "plan": "the precision, the power and the photos that a quota means",
        "new_study": "make a study from a template or a study file",
        "update_study": "download a study's file, or apply a changed one",
        "texts": "hand a study's texts to translators, and take them back",
        "simulate": "rehearse a study with simulated participants",
        "open_study": "check a study and let participants in",
        "links": "the links and QR codes to hand out",
        "close_study": "let nobody else in",
        "payments": "list who is owed what, check a batch file, record who was paid",
    },
    "Results": {
        "ask_model": "let a model answer what people were asked",
        "export": "write the tidy tables and their codebook",
        "consensus": "combine people's labels, and adopt them as classes",
        "report": "write the report with its tables and figures",
    },
    "Upkeep": {
        "createsuperuser": "add a login for the dashboard",
        "api_token": "make or revoke a researcher's token for the API",
        "backup": "save everything to one file, also while serving",
        "restore": "bring a backup back",
    },
}


def overview() -> str:
    lines = ["usage: blindtaste COMMAND [OPTIONS]"]
    for group, commands in COMMANDS.items():
        lines += ["", group, *(f"  {name:<20}{does}" for name, does in commands.items())]
    lines += [
        "",
        "`blindtaste COMMAND --help` lists a command's options.",
        "`blindtaste help --commands` adds Django's own commands, such as migrate and check.",
    ]
    return "\n".join(lines)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
        return
    if arguments in (["version"], ["--version"]):
        from importlib.metadata import version

        print(version("blindtaste"))
        return

    from labelling.lib.errors import Refusal

    # A name that the terminal cannot show is no reason to fail after the work is done.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Windows would write a file or a pipe in an old code page, which lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if not stream.isatty() and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyapp.settings")
    # Pydantic would look for plugins in every installed package. We use none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        run(arguments)
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def run(arguments: list[str]) -> None:
    # What is loaded now stays for good. Searching it for garbage took a tenth of an export's time.
    gc.disable()
    import django
    from django.core.management import execute_from_command_line, get_commands

    from labelling.lib.errors import Refusal

    django.setup()
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)  # Spares a last search, which takes 0.3 s once pandas is loaded.
    from labelling.lib.home import make_home, prepare_home

    name = arguments[0]
    if name != "help" and name not in get_commands():
        guess = get_close_matches(name, get_commands(), n=1)
        remedy = f"Did you mean {guess[0]}?" if guess else "`blindtaste --help` lists them."
        raise Refusal(f"There is no command {name}. {remedy}")
    # Django's own commands do not know that a fresh home has to be made first.
    if name in ("createsuperuser", "changepassword", "shell", "dbshell", "runserver"):
        prepare_home()
    elif name in ("migrate", "makemigrations", "showmigrations"):
        make_home()
    execute_from_command_line(["blindtaste", *arguments])
