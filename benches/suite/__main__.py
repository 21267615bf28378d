"""Measure sbfc beside its peers, and print the manual's tables as Markdown."""

import argparse
import gc
import json
import math
import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path

from . import sections
from .corpora import SINGLE_LABEL_SETS
from .options import Options
from .parallel import arguments as parallel
from .sbfc import Sbfc

_PEERS = ("fasttext-new", "vowpalwabbit")

_ENVIRONMENT = """environment:
  SBFC_DATA       the data: text/, web/, models/, parallel/, as-published/ and wsd/
  SBFC_BIN        the binary to measure (default: build it with cargo)
  SBFC_PYTHON     a Python with benches/requirements.txt (default: make one)
  SBFC_SPACY      a Python with spaCy and en_core_web_sm, for lemmas, parts of speech and chunks
  SBFC_BENCH_DIR  where work files are kept, up to 16 GB (default: target/benches)

It needs Linux, Python 3.11, GNU time, and the zstd, gzip, xz and bzip2 commands. The grid, senses
and parallel sections also need WordNet 3.0, parallel needs Apertium, and python-spark needs Java.
"""


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/run",
        description=__doc__,
        epilog=_ENVIRONMENT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    choices = f"{', '.join(sections.SECTIONS)}; or a family of them, such as grid"
    add("sections", nargs="+", metavar="SECTION", help=choices)
    add("--sets", metavar="A,B", default=",".join(SINGLE_LABEL_SETS), help="only these sets")
    add("--json", metavar="FILE", type=Path, help="also write the results here")
    add("--runs", metavar="N", type=int, default=3, help="keep the best of N timings (default: 3)")
    add("--whole", action="store_true", help="time the peers on whole workloads, not samples")
    add(
        "--scale",
        metavar="X",
        type=float,
        default=1,
        help="multiply the size of the large workloads (default: 1)",
    )
    parallel.add_to(parser)
    arguments = parser.parse_args()
    parallel.check(parser, arguments)
    arguments.sets = arguments.sets.split(",")
    if unknown := [name for name in arguments.sections if not sections.named(name)]:
        parser.error(f"unknown section {unknown[0]!r}; choose from {choices}")
    if unknown := [name for name in arguments.sets if name not in SINGLE_LABEL_SETS]:
        parser.error(f"unknown set {unknown[0]!r}; choose from {', '.join(SINGLE_LABEL_SETS)}")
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


def _run(arguments: argparse.Namespace) -> None:
    options = Options(arguments.sets, arguments.runs, arguments.whole, arguments.scale, arguments)
    versions = {"sbfc": Sbfc().version()} | {peer: metadata.version(peer) for peer in _PEERS}
    print(f"{_cpu()}. {', '.join(map(' '.join, versions.items()))}.\n", flush=True)
    tables: list[dict[str, object]] = []
    for section in (section for name in arguments.sections for section in sections.named(name)):
        for table in sections.tables(section, options):
            if table.rows:
                print(table.markdown(), flush=True)
                tables.append({"section": section, **table.json()})
    if arguments.json:
        results = {"cpu": _cpu(), "versions": versions, "tables": tables}
        arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    # Collections set off by a peer's many small results would be charged to that peer.
    gc.disable()
    try:
        _run(_arguments())
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"benches: {error}") from error
