"""Run the experiments of docs/parallel-text.md, and print Markdown tables."""

import argparse
import os
import subprocess
from pathlib import Path

from . import alignment, induced, paper, six_languages
from .texts import APERTIUM, LANGUAGES

_SECTIONS = {
    "paper": paper.tables,
    "languages": six_languages.tables,
    "induce": induced.tables,
    "align": alignment.tables,
    "eflomal": alignment.peer_tables,
}

_ENVIRONMENT = """environment:
  SBFC_DATA       the data: parallel/, wsd/semeval2010/ and wsd/all-words/
  SBFC_BIN        the binary to measure (default: build it with cargo)
  SBFC_BENCH_DIR  where work files are kept (default: target/parallel)
  SBFC_SPACY      a Python with spaCy and en_core_web_sm, for the paper's lemmas, parts of
                  speech and chunks (default: do without)
"""


def _by_language(argument: str) -> tuple[str, str]:
    language, _, value = argument.partition("=")
    if not value:
        raise argparse.ArgumentTypeError("start with the language and =, as in es=...")
    return language, value


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/parallel",
        description=__doc__,
        epilog=_ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(_SECTIONS)} (default: all)")
    add("--wordnet", metavar="DIR", type=Path, default=Path("/usr/share/wordnet"))
    add("--pairs", metavar="N", type=int, help="give eflomal and sbfc only the first N pairs")
    add = parser.add_argument_group("the paper's experiment").add_argument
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
    arguments = parser.parse_args()
    arguments.translate = dict(arguments.translate or [("es", APERTIUM)])
    arguments.translation = dict(arguments.translation)
    if unknown := [name for name in arguments.sections if name not in _SECTIONS]:
        parser.error(f"unknown section {unknown[0]!r}; choose from {', '.join(_SECTIONS)}")
    if bool(arguments.source) != bool(arguments.target):
        parser.error("--source and --target go together")
    if lacking := arguments.translation.keys() - arguments.translate.keys():
        parser.error(
            f"the test sentences need a translator too: add --translate {min(lacking)}=..."
        )
    if not (data := os.environ.get("SBFC_DATA")) or not Path(data, "parallel").is_dir():
        parser.error("set SBFC_DATA to the data folder; see --help")
    return arguments


if __name__ == "__main__":
    options = _arguments()
    try:
        for section in options.sections or _SECTIONS:
            for table in _SECTIONS[section](options):
                print(table.markdown(), flush=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"parallel: {error}") from error
