"""The `learners` section: uneven classes, several labels, the SVM's speed, and many labels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import fasttext, liblinear, uneven, workloads
from .cache import work_path
from .corpora import SPLITS, labelled
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import Timer, best_times, pinned
from .vectors import vectors

_METHODS = ("tuned", "svm")
_MULTI_LABEL_SETS = ("cooking", "goemotions")
_SVM_SETS = ("20news", "imdb", "agnews_part", "banking77", "tweet_emoji")


def tables(options: Options) -> Iterator[Table]:
    """The accuracy of `tuned` and `svm` beyond the ten sets."""
    table = Table(
        "Uneven classes, and several labels to a record",
        "Per cent of test records whose best label is right, and micro F1 of the label sets.",
        {f"{method}{what}": "{:.1f}" for what in ("", ", F1") for method in _METHODS},
    )
    for name in (*uneven.available(), *_MULTI_LABEL_SETS):
        part = labelled if name in _MULTI_LABEL_SETS else uneven.labelled
        files = [part(name, split) for split in SPLITS]
        scores = [Sbfc(method).evaluate_on(*files) for method in _METHODS]
        table.add(name, *(100 * it[key] for key in ("accuracy", "micro_f1") for it in scores))
    yield table


def svm_tables(options: Options) -> Iterator[Table]:
    """Training time beside LIBLINEAR's."""
    table = Table(
        "Training an SVM",
        "Seconds on two cores, on the same tokens and pairs. Both commands read a LIBSVM file and "
        "write a model. LIBLINEAR (-s 1 -B 1) gets the values that sbfc works out for itself, and "
        "its solver is also timed alone.",
        {"sbfc": "{:.2f}", "liblinear-train": "{:.2f}", "ratio": "{:.1f}x", "solver": "{:.2f}"},
    )
    svm = Sbfc("svm")
    for name in options.among(_SVM_SETS):
        present, valued = vectors(name)
        timers: list[Timer] = [
            partial(svm.train_on, present, svm.scratch_model()),
            liblinear.trainer(valued, work_path("scratch/svm.liblinear")),
            liblinear.solver(valued),
        ]
        ours, theirs, solver = best_times(dict(enumerate(timers)), options.runs).values()
        table.add(name, ours, theirs, theirs / ours, solver)
    yield table


def many_label_tables(options: Options) -> Iterator[Table]:
    """Classifying with cooking's labels."""
    peers = [*fasttext.installed(), fasttext.FastTextNew(loss="hs")]
    table = Table(
        "Classifying with 735 labels",
        "MB/s of cooking's test text on one core, with the default output, timed as in `predict`.",
        {tool.name: "{:,.1f}" for tool in (Sbfc(), *peers)},
    )
    texts: dict[object, Path] = {}
    for features, ngrams in (("words", 1), ("words and pairs", 2)):
        timers = {}
        for tool in (Sbfc(), *peers):
            texts[tool] = workloads.repeated("cooking", 50 if isinstance(tool, Sbfc) else 3)
            model, labels = tool.model("cooking", ngrams), work_path("scratch/many.labels")
            timers[tool] = tool.predictor(model, texts[tool], labels)
        with pinned(1):
            times = best_times(timers, options.runs)
        table.add(features, *(workloads.megabytes(texts[tool]) / times[tool] for tool in timers))
    yield table
