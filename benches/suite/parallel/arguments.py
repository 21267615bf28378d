"""The options of the experiments with parallel text."""

import argparse
from pathlib import Path

from .texts import APERTIUM, LANGUAGES


def _by_language(argument: str) -> tuple[str, str]:
    language, _, value = argument.partition("=")
    if not value:
        raise argparse.ArgumentTypeError("start with the language and =, as in es=...")
    return language, value


def add_to(parser: argparse.ArgumentParser) -> None:
    """Adds them to the command line."""
    add = parser.add_argument_group("the parallel sections").add_argument
    add("--wordnet", metavar="DIR", type=Path, default=Path("/usr/share/wordnet"))
    add("--pairs", metavar="N", type=int, help="give eflomal and sbfc only the first N pairs")
    add("--language", choices=LANGUAGES, default="fr", help="the target language (default: fr)")
    add("--source", metavar="FILE", type=Path, help="English text (default: from SBFC_DATA)")
    add("--target", metavar="FILE", type=Path, help="its translation into the target language")
    add("--lemmas", metavar="FILE", type=Path, help="the target's lemmas")
    add(
        "--translate",
        metavar="LANG=COMMAND",
        type=_by_language,
        action="append",
        help="a translator for features; may be repeated (default: Apertium's Spanish)",
    )
    add(
        "--translation",
        metavar="LANG=FILE",
        type=_by_language,
        action="append",
        default=[],
        help="a translation of --source, so that the translator has only the test sentences",
    )


def check(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """Fills in their defaults, and refuses those that do not go together."""
    arguments.translate = dict(arguments.translate or [("es", APERTIUM)])
    arguments.translation = dict(arguments.translation)
    if bool(arguments.source) != bool(arguments.target):
        parser.error("--source and --target go together")
    if lacking := arguments.translation.keys() - arguments.translate.keys():
        parser.error(
            f"the test sentences need a translator too: add --translate {min(lacking)}=..."
        )
