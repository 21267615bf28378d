"""Prints the tables of docs/word-senses.md.

SBFC_DATA names the folder of public data. SBFC_BIN can name a build of sbfc with the feature
`expansion`, and SBFC_SPACY a Python that has spaCy and en_core_web_sm.
"""

import argparse
import os

from . import accuracy, speed

_SECTIONS = {"accuracy": accuracy.tables, "speed": speed.tables}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/senses", description=__doc__)
    parser.add_argument("section", nargs="?", choices=_SECTIONS, help="by default, both")
    section = parser.parse_args().section
    if "SBFC_DATA" not in os.environ:
        parser.error("set SBFC_DATA to the folder that holds wsd/ and text/")
    for name in [section] if section else _SECTIONS:
        for table in _SECTIONS[name]():
            print(table.markdown(), flush=True)


main()
