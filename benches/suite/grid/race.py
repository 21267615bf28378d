"""sbfc and the peers on one job, on one core."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import workloads
from ..cache import work_path
from ..fasttext import FastTextNew
from ..options import Options
from ..report import Table
from ..sbfc import DEFAULT_NGRAMS, Sbfc
from ..timing import Timer, best_times, pinned
from ..tool import Tool
from ..vowpal import VowpalWabbit
from ..workloads import megabytes

BASE_SET = "20news"
TEXT_MB = 100
PEER_MB = 8
PEERS = (FastTextNew(), VowpalWabbit())

Job = tuple[Timer, float]
"""A timer, and the megabytes that it gets through."""


def table(title: str, note: str) -> Table:
    """A table for `add`'s rows."""
    columns = {"sbfc": "{:,.1f}", "Fastest peer": "{:,.1f}", "Ratio": "{:.1f}x"}
    return Table(title, f"MB/s on one core. {note}", columns)


def add(into: Table, jobs: Mapping[str, Job], peers: Sequence[Job], options: Options) -> None:
    """Adds a row for each of sbfc's jobs, which take turns with the peers'."""
    everyone = [*jobs.values(), *peers]
    with pinned(1):
        times = best_times({at: timer for at, (timer, _) in enumerate(everyone)}, options.runs)
    rates = [size / times[at] for at, (_, size) in enumerate(everyone)]
    fastest = max(rates[len(jobs) :], default=None)
    for name, rate in zip(jobs, rates, strict=False):
        into.add(name, rate, fastest, fastest and rate / fastest)


def labels_of(tool: str) -> Path:
    """Where a tool writes its labels."""
    return work_path(f"scratch/{tool}.labels")


def ours(model: Path, records: Path, size: float | None = None) -> Job:
    """`predict` on a file, which counts as its own size unless another is given."""
    return Sbfc().predictor(model, records, labels_of(Sbfc.name)), size or megabytes(records)


def theirs(name: str, text: Path, tools: Sequence[Tool] = PEERS) -> list[Job]:
    """Each peer on a text, with its model of a set."""
    return [
        (
            tool.predictor(tool.model(name, DEFAULT_NGRAMS), text, labels_of(tool.name)),
            megabytes(text),
        )
        for tool in tools
    ]


def base_text(options: Options) -> Path:
    """The text of the cell from which the axes start."""
    return workloads.repeated(BASE_SET, options.scaled(TEXT_MB))


def base_peers() -> list[Job]:
    """The peers in that cell."""
    return theirs(BASE_SET, workloads.resized(workloads.test_text(BASE_SET), PEER_MB))
