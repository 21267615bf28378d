"""The command line that the comparison and the grid share."""

import argparse
import gc
import json
import math
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from . import fasttext
from .corpora import SINGLE_LABEL_SETS
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .vowpal import VowpalWabbit

Sections = Mapping[str, Callable[[Options], Iterable[Table]]]

_ENVIRONMENT = """environment:
  SBFC_DATA       the data: text/SET/{train,test}.txt.zst, parallel/europarl-*.zst,
                  as-published/ and wsd/
  SBFC_BIN        the binary to measure (default: build it with cargo)
  SBFC_BENCH_DIR  where work files are kept, up to 16 GB (default: target/peers)
"""


def _arguments(name: str, description: str | None, sections: Sections) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=name,
        description=description,
        epilog=_ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(sections)} (default: all)")
    add("--sets", metavar="A,B", default=",".join(SINGLE_LABEL_SETS), help="only these sets")
    add("--json", metavar="FILE", type=Path, help="also write the results here")
    add("--runs", metavar="N", type=int, default=3, help="keep the best of N timings (default: 3)")
    add("--whole", action="store_true", help="time the peers on whole workloads, not samples")
    add(
        "--scale",
        metavar="X",
        type=float,
        default=1,
        help="multiply the size of the grid's, tag's and headroom's workloads (default: 1)",
    )
    arguments = parser.parse_args()
    arguments.sets = arguments.sets.split(",")
    for given, known in ((arguments.sections, sections), (arguments.sets, SINGLE_LABEL_SETS)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"unknown name {unknown[0]!r}; choose from {', '.join(known)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not 0 < arguments.scale < math.inf:
        parser.error("--scale must be a number above 0")
    if not (data := os.environ.get("SBFC_DATA")) or not Path(data, "text").is_dir():
        parser.error("set SBFC_DATA to the data folder; see --help")
    return arguments


def _cpu() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def _run(arguments: argparse.Namespace, sections: Sections) -> None:
    options = Options(arguments.sets, arguments.runs, arguments.whole, arguments.scale)
    versions = {
        tool.name: tool.version() for tool in (Sbfc(), *fasttext.installed(), VowpalWabbit())
    }
    print(f"{_cpu()}. {', '.join(map(' '.join, versions.items()))}.\n", flush=True)
    tables: list[dict[str, object]] = []
    for section in arguments.sections or sections:
        for table in sections[section](options):
            if table.rows:
                print(table.markdown(), flush=True)
                tables.append({"section": section, **table.json()})
    if arguments.json:
        results = {"cpu": _cpu(), "versions": versions, "tables": tables}
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


def main(name: str, description: str | None, sections: Sections) -> None:
    """Runs the sections that the command line asks for."""
    # Collections set off by a peer's many small results would be charged to that peer.
    gc.disable()
    try:
        _run(_arguments(name, description, sections), sections)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"{name}: {error}") from error
