"""Alignment error on the Hansards pairs, with time and memory, beside eflomal."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ..cache import work_path
from ..options import Options
from ..report import Table
from ..timing import peak_bytes, process_seconds, seconds
from .texts import contents, largest_pair, parallel

_EFLOMAL = "eflomal==2.0.0"
_COLUMNS = {"Error (%)": "{:.1f}", "Seconds": "{:.1f}"}
_NOTE = "The Hansards pairs and then Europarl, in lower case and with punctuation split off."

_Links = set[tuple[int, int]]


def _corpus(pairs: int | None = None, copies: int = 1) -> list[Path]:
    hansards = [line.split("|||") for line in parallel("hansards.en-fr").read_text().splitlines()]
    paths = [work_path("align.en"), work_path("align.fr")]
    for side, (path, europarl) in enumerate(zip(paths, largest_pair("fr"), strict=True)):
        lines = [pair[side].strip() for pair in hansards]
        raw = contents(europarl).decode().removesuffix("\n").split("\n")
        lines += [" ".join(re.findall(r"\w+|\S", line)) for line in raw]
        path.write_text("".join(f"{line.lower()}\n" for line in lines[:pairs]) * copies)
    return paths


def _links(line: str, joiner: str = "-", first: int = 0) -> _Links:
    return {(int(i) - first, int(j) - first) for i, j in re.findall(rf"(\d+){joiner}(\d+)", line)}


def _error(*directions: Path) -> float:
    """Och and Ney's alignment error rate of the links that all `directions` have."""
    right = total = 0
    gold = parallel("hansards.gold").read_text().splitlines()
    for key, *lines in zip(
        gold, *(path.read_text().split("\n") for path in directions), strict=False
    ):
        found = set.intersection(*map(_links, lines))
        sure, possible = _links(key, "-", 1), _links(key, "[-p]", 1)
        right += len(found & sure) + len(found & possible)
        total += len(found) + len(sure)
    return 100 * (1 - right / total)


def _sbfc(corpus: list[Path]) -> tuple[float, float, float]:
    """The error, the seconds and the megabytes of one run."""
    links, peaks = work_path("sbfc.links"), []
    command = [os.environ["SBFC_BIN"], "align", "--quiet", "--tokenized", *corpus, "-o", links]
    taken = seconds(lambda: peaks.append(peak_bytes(*map(str, command))))
    return _error(links), taken, peaks[0] / 1e6


def tables(_: Options) -> Iterator[Table]:
    """sbfc alone, on the corpus and on copies of it."""
    table = Table("Word alignment", _NOTE, {**_COLUMNS, "Peak memory (MB)": "{:.0f}"})
    table.add("The whole corpus", *_sbfc(_corpus()))
    table.add("Four copies of it", *_sbfc(_corpus(copies=4)))
    yield table


def peer_tables(options: Options) -> Iterator[Table]:
    """Both tools on the same pairs and cores."""
    tools = work_path("eflomal") / "bin"
    if not (tools / "eflomal-align").exists():
        subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
        subprocess.run([tools / "pip", "install", "--quiet", _EFLOMAL], check=True)
    source, target = corpus = _corpus(options.arguments.pairs)
    forward, reverse = work_path("forward.links"), work_path("reverse.links")
    files: list[str | Path] = ["-s", source, "-t", target, "-f", forward, "-r", reverse]
    taken = process_seconds(tools / "eflomal-align", "--overwrite", *files)
    pairs = source.read_bytes().count(b"\n")
    table = Table(f"Beside eflomal, on {pairs:,} pairs", _NOTE, _COLUMNS)
    table.add("eflomal, both directions intersected", _error(forward, reverse), taken)
    table.add("sbfc", *_sbfc(corpus)[:2])
    yield table
