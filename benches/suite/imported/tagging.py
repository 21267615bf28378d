"""The `fasttext-tag` section: two models over compressed shards, against Python and datatrove."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import zstandard
from datatrove.pipeline.filters import FastTextClassifierFilter
from datatrove.pipeline.readers import JsonlReader

from .. import fasttext_tagger, layouts
from ..cache import cached, work_path
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import Timer, best_times, pinned, seconds
from ..workloads import MB
from . import models

_SHARDS = 4
_LABELS = {"lang": "en", "quality": "pos"}


def _write_shards(folder: Path) -> None:
    folder.mkdir()
    pages = models.pages()
    for index in range(_SHARDS):
        lines = b"".join(pages[index::_SHARDS])
        (folder / f"{index}.jsonl.zst").write_bytes(zstandard.compress(lines))


def _datatrove(folder: Path, files: fasttext_tagger.Models) -> Timer:
    """Its reader and two of its filters, which score every record, on the first shard."""
    filters = [
        # It needs a rule, so it gets one that every record meets.
        FastTextClassifierFilter(str(file), (_LABELS[name], -math.inf), newline_replacement=" ")
        for name, file in files.items()
    ]
    for step in filters:
        _ = step.model

    def run() -> None:
        documents = JsonlReader(str(folder), glob_pattern="0.*", compression="zstd").run()
        for step in filters:
            documents = step.run(documents)
        sum(1 for _ in documents)

    return lambda: seconds(run)


def tables(options: Options) -> Iterator[Table]:
    """A row for each number of cores."""
    folder = cached("workloads/pages.shards", _write_shards)
    shards = layouts.shards_in(folder)
    sizes = [len(layouts.shard_bytes(shard)) / MB for shard in shards]
    table = Table(
        "Tagging with fastText's models",
        f"MB/s of uncompressed JSONL to sidecars, with {models.LID} and the quality model, best of "
        f"{options.runs}. sbfc is timed as a whole process, and the others without start-up or "
        "loading. datatrove writes nothing.",
        {"sbfc": "{:,.0f}", "Python loop": "{:,.1f}", "sbfc / loop": "{:.1f}x"}
        | {"datatrove": "{:,.1f}"},
    )
    files = {"lang": models.original(models.LID), "quality": models.original(models.QUALITY)}
    flags = ["-m", f"lang={files['lang']}", "--sidecar"]
    quality, output = models.imported(models.QUALITY), work_path("scratch/sbfc.tagged")
    for cores in (1, 2):
        with pinned(cores), fasttext_tagger.tagger(files, shards, cores) as loop:
            timers: dict[str, Timer] = {
                "ours": Sbfc().tagger(quality, folder, output, cores, *flags),
                "loop": partial(loop, work_path("scratch/loop.tagged"), True),
            }
            took = best_times(timers, options.runs)
            datatrove = sizes[0] / _datatrove(folder, files)() if cores == 1 else None
        ours, theirs = sum(sizes) / took["ours"], sum(sizes) / took["loop"]
        table.add(f"{cores} core{'s' * (cores > 1)}", ours, theirs, ours / theirs, datatrove)
    yield table
