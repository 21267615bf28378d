"""Classifying from Python, on one core."""

from collections.abc import Callable
from functools import partial
from typing import Any

import fasttext_new
import pyarrow as pa

import sbfc

from .. import workloads
from ..cache import work_path
from ..fasttext import FastTextNew
from ..options import Options
from ..report import Table
from ..sbfc import DEFAULT_NGRAMS, Sbfc
from ..timing import best_times, pinned, seconds
from ..workloads import lines_of

_SHORT_SETS = ("trec50", "clinc150", "banking77")
_CALLS = 100_000


def _column_rates(name: str, runs: int) -> list[float]:
    text, labels = workloads.repeated(name), work_path("scratch/sbfc.labels")
    path = Sbfc().model(name)
    predict: Callable[..., Any] = partial(sbfc.load(path).predict, threads=1)
    column = pa.array(lines_of(text))
    timers = {
        "command": Sbfc().predictor(path, text, labels),
        "arrow": lambda: seconds(partial(predict, column)),
        "list": lambda: seconds(partial(predict, lines_of(text))),
    }
    with pinned(1):
        times = best_times(timers, runs)
    if predict(column).to_pylist() != lines_of(labels):
        raise SystemExit(f"the labels of {name} are not the command's")
    return [workloads.megabytes(text) / time for time in times.values()]


def columns(options: Options) -> Table:
    """Columns and lists, against the command on the same text."""
    runs = options.runs
    rate, share = "{:,.0f}", "{:.0%}"
    table = Table(
        "Columns and lists",
        f"MB/s of 100 MB of repeated test text on one core, best of {runs}.",
        {"command": rate, "Arrow": rate, "its share": share, "list": rate, "list's share": share},
    )
    for name in (*workloads.WORKLOAD_SETS, "clinc150", "thucnews_titles"):
        command, arrow, strings = _column_rates(name, runs)
        table.add(name, command, arrow, arrow / command, strings, strings / command)
    return table


def _call_on_each(predict: Callable[..., object], texts: list[str], with_score: bool) -> None:
    if with_score:
        for text in texts:
            predict(text, scores=True)
    else:
        for text in texts:
            predict(text)


def single_calls(options: Options) -> Table:
    """One call for each short string, against fastText's."""
    runs = options.runs
    time, ratio = "{:.2f}", "{:.1f}x"
    table = Table(
        "One short string",
        f"Microseconds a call, best of {runs}. fastText always gives the score.",
        {
            "fasttext-new": time,
            "sbfc": time,
            "ratio": ratio,
            "with score": time,
            "its ratio": ratio,
        },
    )
    for name in _SHORT_SETS:
        texts = lines_of(workloads.repeated(name, 10))[:_CALLS]
        ours = sbfc.load(Sbfc().model(name)).predict
        theirs = fasttext_new.load_model(FastTextNew().model(name, DEFAULT_NGRAMS)).predict
        timers = {
            way: partial(seconds, partial(_call_on_each, way[0], texts, way[1]))
            for way in ((theirs, False), (ours, False), (ours, True))
        }
        with pinned(1):
            peer, plain, scored = (
                1e6 * it / len(texts) for it in best_times(timers, runs).values()
            )
        table.add(name, peer, plain, peer / plain, scored, peer / scored)
    return table
