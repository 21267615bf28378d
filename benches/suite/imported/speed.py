"""The `fasttext-predict` section: the same models, run by sbfc and by `fasttext-new`."""

from collections.abc import Iterator

from .. import workloads
from ..cache import cached_bytes, work_path
from ..fasttext import FastTextNew
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import best_times, pinned
from ..workloads import megabytes
from . import models

# How much text `fasttext-new` gets. It has no cache, so its rate does not depend on this.
_SAMPLE_MB = {models.LID: 8, models.QUALITY: 8, models.LARGE: 2, models.MANY_LABELS: 1}


def tables(options: Options) -> Iterator[Table]:
    """A row for each model and kind of text."""
    texts = {
        "pages": models.pages_text(),
        "English prose": workloads.test_text("imdb"),
        "short lines": workloads.test_text("tweet_emoji"),
    }
    table = Table(
        "Running fastText's models",
        f"MB/s of plain text on one core, without loading, best of {options.runs}. No text is "
        "repeated. sbfc is timed as a process, less its time on an empty file.",
        {"sbfc": "{:,.0f}", "fasttext-new": "{:,.1f}", "Ratio": "{:.1f}x"},
    )
    empty, labels = cached_bytes("workloads/empty.txt", list), work_path("scratch/labels.txt")
    for name, sample_mb in _SAMPLE_MB.items():
        model = models.imported(name)
        for kind, text in texts.items():
            sample = text if options.whole else workloads.sample(text, sample_mb)
            timers = {
                "opening": Sbfc().predictor(model, empty, labels),
                "theirs": FastTextNew().predictor(models.original(name), sample, labels),
                "ours": Sbfc().predictor(model, text, labels),
            }
            with pinned(1):
                took = best_times(timers, options.runs)
            workloads.check_lines("sbfc", labels, workloads.count_lines(text))
            ours = megabytes(text) / (took["ours"] - took["opening"])
            theirs = megabytes(sample) / took["theirs"]
            table.add(f"{name}, {kind}", ours, theirs, ours / theirs)
    yield table
