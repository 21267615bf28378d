"""The `fasttext-import` section: what importing costs, and what it saves."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..cache import cached_bytes, work_path
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import best_times, peak_bytes, process_seconds
from ..workloads import MB, megabytes
from . import models


def tables(options: Options) -> Iterator[Table]:
    """A row for each model."""
    table = Table(
        "Importing fastText's models",
        f"On all cores, best of {options.runs}. Memory is the peak resident, less the source.",
        {"Source, MB": "{:,.1f}", "Imported, MB": "{:,.1f}", "Seconds": "{:.2f}"}
        | {"Memory, MB": "{:,.0f}", "One line, ms": "{:,.0f}", "Without importing": "{:,.0f}"},
    )
    line = cached_bytes("workloads/line.txt", lambda: [b"One line of text\n"])
    for name in (models.LID, models.QUALITY, models.LARGE, models.MANY_LABELS):
        source, command = models.original(name), models.import_command(name)
        peak, model = peak_bytes(*command) / MB, Path(command[-1])
        answer = partial(process_seconds, output=work_path("scratch/labels.txt"), quiet=True)
        timers = {"import": partial(process_seconds, *command)} | {
            str(file): partial(answer, *Sbfc().predict_command(file, 2), line)
            for file in (model, source)
        }
        importing, after, before = best_times(timers, options.runs).values()
        sizes = (megabytes(source), megabytes(model))
        table.add(name, *sizes, importing, peak - sizes[0], 1000 * after, 1000 * before)
    yield table
