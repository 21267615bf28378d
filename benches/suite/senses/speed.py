"""How long training and tagging take."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..options import Options
from ..report import Table
from ..timing import peak_bytes, pinned, process_seconds
from .tasks import SENSEVAL_3, command, data, scratch, semcor_model, texts

_RUNS = 3


def _best(*arguments: str | Path) -> float:
    return min(process_seconds(*command(*arguments, "--quiet")) for _ in range(_RUNS))


def _running_text() -> Path:
    """Reviews, posts and news, with no line repeated."""
    files = texts("imdb", "20news", "agnews_part", "r8")
    labelled = subprocess.check_output(["zstd", "-dc", *files])
    text = scratch("running.txt")
    text.write_bytes(re.sub(rb"__label__\S+ ", b"", labelled))
    return text


def tables(_: Options) -> Iterator[Table]:
    """Whole processes, the best of three runs."""
    model = scratch("senseval3.senses")
    table = Table("Senseval-3", "Seconds on two cores.", {"Train": "{:.2f}", "Tag": "{:.2f}"})
    with pinned(2):
        train = _best("train", data(SENSEVAL_3.train), "-o", model)
        table.add("The default", train, _best("tag", model, data(SENSEVAL_3.test)))
    yield table

    text = _running_text()
    size = text.stat().st_size / 1e6
    columns = {"MB/s": "{:.0f}", "Tagged words/s": "{:,.0f}", "Peak MB": "{:.0f}"}
    table = Table("Running text", f"{size:.0f} MB on one core.", columns)
    for name, path in (("Senseval-3 model", model), ("SemCor model", semcor_model("tuned"))):
        tag = command("tag", path, text, "-o", "/dev/null")
        summary = subprocess.run(tag, stderr=subprocess.PIPE, text=True, check=True).stderr
        words = int(summary.split()[1].replace(",", ""))
        with pinned(1):
            seconds, peak = _best("tag", path, text), peak_bytes(*tag, "--quiet")
        table.add(name, size / seconds, words / seconds, peak / 1e6)
    yield table
