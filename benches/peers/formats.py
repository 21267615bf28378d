"""The `formats` section: speed of classifying each input format on one core."""

from collections.abc import Iterator
from pathlib import Path

from . import layouts, liblinear, short_texts, workloads
from .cache import cached_bytes, work_path
from .corpora import as_published
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import best_times, pinned
from .workloads import check_lines, count_lines, megabytes

_TEXT_SETS = ("imdb", "agnews_part")
_SHORT_SETS = ("mr", "tweet_emoji")
_TEXT_MB = 100
_LIBSVM_MB = 70
_PLAIN = "plain text"
_PARQUET = "Parquet"


def tables(options: Options) -> Iterator[Table]:
    """One table each for text formats, packed instances and LIBSVM."""
    yield _text_formats(options)
    yield _packed(options)
    yield _libsvm(options)


def _text_formats(options: Options) -> Table:
    table = Table(
        "Text formats",
        f"`predict` on one core with default features, best of {options.runs}. Records have an id, "
        "a text and a source, and MB are those of each format's own file. Parquet has Snappy pages "
        f"and row groups of {layouts.ROW_GROUP_RECORDS:,}.",
        {
            "Records/s": "{:,.0f}",
            "Of plain text's records/s": "{:.0%}",
            "MB/s": "{:,.0f}",
            "Of plain text's MB/s": "{:.0%}",
        },
    )
    for name in options.among(_TEXT_SETS):
        text = workloads.resized(workloads.test_text(name), options.scaled(_TEXT_MB))
        files = {
            _PLAIN: text,
            "JSONL": layouts.as_jsonl(text),
            "CSV": layouts.as_csv(text),
            _PARQUET: layouts.as_parquet(text),
        }
        records = count_lines(text)
        took = _times(Sbfc().model(name), files, records, options)
        rates = {form: megabytes(file) / took[form] for form, file in files.items()}
        for form in files:
            by_size = (
                (None, None) if form == _PARQUET else (rates[form], rates[form] / rates[_PLAIN])
            )
            table.add(f"{name}, {form}", records / took[form], took[_PLAIN] / took[form], *by_size)
    return table


def _packed(options: Options) -> Table:
    table = Table(
        "Packed instances",
        f"Records/s for `predict` on one core, best of {options.runs}. The test texts with "
        f"{short_texts.FEWEST} to {short_texts.MOST} distinct tokens and pairs, as a "
        "regular expression close to sbfc's tokeniser counts them. They are repeated, which makes "
        "the packed stream cheaper to decompress than new text would be.",
        {"Mean features": "{:.1f}", "Plain text": "{:,.0f}", "Packed": "{:,.0f}"},
    )
    sbfc = Sbfc()
    for name in options.among(_SHORT_SETS):
        short = short_texts.of_set(name)
        text = workloads.resized(short, options.scaled(_TEXT_MB))
        # Packed afresh, since the binary changes between runs.
        packed = work_path("scratch/instances.packed")
        sbfc.pack(text, packed)
        records = count_lines(text)
        took = _times(sbfc.model(name), {_PLAIN: text, "packed": packed}, records, options)
        table.add(name, short_texts.mean_features(short), *(records / t for t in took.values()))
    return table


def _libsvm(options: Options) -> Table:
    size = options.scaled(_LIBSVM_MB)
    table = Table(
        "LIBSVM",
        f"Whole processes on one core, best of {options.runs}. Trained on a9a; a9a.t repeated to "
        f"{size} MB.",
        {"Records/s": "{:,.0f}", "MB/s": "{:,.0f}", "sbfc / this": "{:.1f}x"},
    )
    sbfc, training = Sbfc(), as_published("a9a")
    instances = cached_bytes(
        f"workloads/a9a.copied-{size}.libsvm", lambda: workloads.copies(as_published("a9a.t"), size)
    )
    sbfc.train_on(training, sbfc.scratch_model())
    timers = {sbfc.name: sbfc.predictor(sbfc.scratch_model(), instances, _labels(sbfc.name))}
    if liblinear.is_installed():
        labels = _labels(liblinear.PREDICT)
        timers[liblinear.PREDICT] = liblinear.predictor(training, instances, labels)
    with pinned(1):
        took = best_times(timers, options.runs)
    records = count_lines(instances)
    for tool, seconds in took.items():
        check_lines(tool, _labels(tool), records)
        table.add(
            tool, records / seconds, megabytes(instances) / seconds, seconds / took[sbfc.name]
        )
    return table


def _times(model: Path, files: dict[str, Path], records: int, options: Options) -> dict[str, float]:
    timers = {form: Sbfc().predictor(model, file, _labels(form)) for form, file in files.items()}
    with pinned(1):
        took = best_times(timers, options.runs)
    check_lines(Sbfc.name, _labels(_PLAIN), records)
    for form in files:
        if _labels(form).read_bytes() != _labels(_PLAIN).read_bytes():
            raise SystemExit(f"compare: sbfc labels {files[form]} and its plain text differently")
    return took


def _labels(name: str) -> Path:
    return work_path(f"scratch/{name}.labels")
