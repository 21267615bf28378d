"""The `numbers` and `mistakes` sections: numeric targets, and finding wrong labels."""

import csv
import json
import random
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from .cache import cached_bytes, work_path
from .corpora import SPLITS, as_published, labelled, records
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import best_times, pinned, process_seconds

Rated = list[tuple[str, float]]

_FLIPPED = 1000


def _sst5(split: str) -> Rated:
    with as_published(f"sst5_{split}.jsonl").open() as file:
        return [(row["sentence"], float(row["label"])) for row in map(json.loads, file)]


def _emobank(split: str, column: str) -> Rated:
    with as_published("emobank.csv").open(newline="") as file:
        rows = (row for row in csv.DictReader(file) if row["split"] == split)
        return [(row["text"], float(row[column])) for row in rows]


def _jsonl(name: str, rows: Iterable[Mapping[str, object]]) -> Path:
    path = work_path(f"targets/{name}.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _rated(name: str, rated: Rated) -> Path:
    return _jsonl(name, ({"text": text, "label": value} for text, value in rated))


def _ridge(train: Rated, test: Rated) -> tuple[float, float]:
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]"
    )
    features = vectorizer.fit_transform(text for text, _ in train)
    tested, truth = vectorizer.transform(text for text, _ in test), [value for _, value in test]
    fits = (Ridge(alpha).fit(features, [value for _, value in train]) for alpha in (0.3, 1, 3))
    predictions = [fit.predict(tested) for fit in fits]
    return (
        max(spearmanr(it, truth).statistic for it in predictions),
        min(np.abs(it - truth).mean() for it in predictions),
    )


def _evaluate(model: Path, test: Path, *flags: str | Path) -> dict[str, float]:
    command = Sbfc().command("eval", 2, model, test, "--json", *flags)
    metrics: dict[str, float] = json.loads(subprocess.check_output(command))
    return metrics


def _accuracy() -> Table:
    figures = ("Spearman", "mean absolute error")
    table = Table(
        "Numeric targets",
        "On each set's test split. Ridge is scikit-learn's, on tf-idf of tokens and pairs, and "
        "each of its figures is the best of three penalties on the test split.",
        {f"{tool}: {figure}": "{:.3f}" for tool in ("sbfc", "ridge") for figure in figures},
    )
    sets = {"sst5": [_sst5(split) for split in SPLITS]}
    for name, column in (("EmoBank valence", "V"), ("EmoBank arousal", "A")):
        sets[name] = [_emobank(split, column) for split in SPLITS]
    model = Sbfc().scratch_model()
    for name, (train, test) in sets.items():
        Sbfc().train_on(_rated("train", train), model, "--target-field", "label")
        metrics = _evaluate(model, _rated("test", test))
        table.add(name, metrics["spearman"], metrics["mae"], *_ridge(train, test))
    return table


def _speed(options: Options) -> Table:
    table = Table(
        "The speed of a numeric model",
        "`predict` on one core, in MB/s of sst5's test sentences, repeated to 50 MB. The two-label "
        "model has the same records, cut at the middle rating.",
        {"numeric": "{:.0f}", "two labels": "{:.0f}", "two labels, --scores": "{:.0f}"},
    )
    sbfc, train = Sbfc(), _sst5("train")
    numeric, binary = work_path("targets/numeric.sbfc"), work_path("targets/binary.sbfc")
    sbfc.train_on(_rated("train", train), numeric, "--target-field", "label")
    sbfc.train_on(_rated("train", [(text, it > 2) for text, it in train]), binary)
    sentences = [text for text, _ in _sst5("test")]
    for name, joined in (("Sentences", 1), ("Pages of 30 sentences", 30)):
        starts = range(0, len(sentences), joined)
        lines = "".join(" ".join(sentences[at : at + joined]) + "\n" for at in starts).encode()
        pieces = [lines] * (50_000_000 // len(lines))
        text = cached_bytes(f"targets/sst5-{joined}.txt", pieces.copy)
        commands = [(numeric,), (binary,), (binary, "--scores")]
        timers = {
            it: partial(process_seconds, *sbfc.command("predict", 1, *it, text)) for it in commands
        }
        with pinned(1):
            times = best_times(timers, options.runs)
        table.add(name, *(text.stat().st_size / 1e6 / seconds for seconds in times.values()))
    return table


def numbers(options: Options) -> Iterator[Table]:
    """Accuracy beside ridge regression, and speed beside a model of two labels."""
    yield _accuracy()
    yield _speed(options)


def mistakes(options: Options) -> Table:
    """How many flipped labels `eval --mistakes` lists first."""
    table = Table(
        "Finding wrong labels",
        f"{_FLIPPED:,} training labels are changed to others at random. This many are among the "
        f"first {_FLIPPED:,} records of `eval --mistakes` on the training file.",
        {"cross-validated": "{:.0f}", "--held-out=no": "{:.0f}"},
    )
    for name in options.among(("agnews_part", "banking77")):
        chance, pairs = random.Random(1), list(records(labelled(name, "train")))
        labels = sorted({label for label, _ in pairs})
        flipped = set(chance.sample(range(len(pairs)), _FLIPPED))
        rows = []
        for at, (label, text) in enumerate(pairs):
            given = chance.choice([it for it in labels if it != label]) if at in flipped else label
            rows.append({"id": at, "text": text.decode(), "label": given.decode()})
        train, model, found = _jsonl("flipped", rows), Sbfc().scratch_model(), []
        Sbfc().train_on(train, model)
        for flags in ((), ("--held-out=no",)):
            listed = work_path("targets/mistakes.jsonl")
            _evaluate(model, train, "--mistakes", listed, *flags)
            first = listed.read_bytes().splitlines()[:_FLIPPED]
            found.append(sum(json.loads(line)["id"] in flipped for line in first))
        table.add(name, *found)
    return table
