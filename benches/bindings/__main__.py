"""Time the Python package beside the command and fastText, and print Markdown tables."""

import argparse
import os

from . import calls, spark

_SECTIONS = {"columns": calls.columns, "calls": calls.single_calls, "spark": spark.tagging}


def _main() -> None:
    parser = argparse.ArgumentParser(prog="benches/python", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(_SECTIONS)} (default: all)")
    add("--runs", metavar="N", type=int, default=3, help="keep the best of N timings (default: 3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(_SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    if "SBFC_DATA" not in os.environ:
        parser.error("set SBFC_DATA to the data folder, as for benches/compare")
    for section in arguments.sections or _SECTIONS:
        print(_SECTIONS[section](arguments.runs).markdown(), flush=True)


if __name__ == "__main__":
    _main()
