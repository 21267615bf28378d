"""The `word-vectors` section: what `--vectors` adds to accuracy, and what it costs."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from .cache import cached, cached_bytes, work_path
from .corpora import TEN_SETS, labelled, records
from .options import Options
from .report import Table

_EXPORT = Path(__file__).resolve().parents[2] / "examples" / "spacy_vectors.py"
_ENGLISH = [name for name in TEN_SETS if name not in ("thucnews_titles", "tweet_emoji")]
_TIMED_BYTES = 50_000_000


def english_vectors() -> Path:
    """The file that SBFC_VECTORS names, or else those of spaCy's `en_core_web_lg`."""

    def export(path: Path) -> None:
        with path.open("wb") as file:
            subprocess.run([os.environ["SBFC_SPACY"], _EXPORT], stdout=file, check=True)

    given = os.environ.get("SBFC_VECTORS")
    return Path(given) if given else cached("en_core_web_lg.vec", export)


def _seconds(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([os.environ["SBFC_BIN"], *arguments, "--quiet"], check=True)
    return time.perf_counter() - start


def _few(name: str) -> Path:
    """The first 100 training records, or five times as many as there are labels."""
    source = labelled(name, "train")
    count = max(100, 5 * len({label for label, _ in records(source)}))
    lines = source.read_bytes().split(b"\n")[:count]
    return cached_bytes(f"text/{name}/few.txt", lambda: (line + b"\n" for line in lines))


def _measures(name: str, training: Path, *more: str | Path) -> tuple[float, ...]:
    """Accuracy, calibration error, seconds to train, seconds to classify, and megabytes."""
    model, test = work_path("vectors.sbfc"), labelled(name, "test")
    trained = _seconds("train", training, *more, "-o", model)
    evaluate = [os.environ["SBFC_BIN"], "eval", str(model), str(test), "--json", "--quiet"]
    found = json.loads(subprocess.check_output(evaluate))
    text = b"".join(text + b"\n" for _, text in records(test))
    timed = cached_bytes(f"text/{name}/timed.txt", lambda: [text] * (_TIMED_BYTES // len(text) + 1))
    labels = work_path("vectors.labels")
    runs = [_seconds("predict", model, timed, "--threads=1", "-o", labels) for _ in range(3)]
    return 100 * found["accuracy"], found["ece"], trained, min(runs), model.stat().st_size / 1e6


def tables(options: Options) -> Iterator[Table]:
    """With few records, and with all."""
    columns = {"Alone": "{:.1f}", "With vectors": "{:.1f}", "Calibration error": "{:.3f}"}
    columns |= {"More seconds to train": "{:.1f}", "Share of speed": "{:.2f}", "MB": "{:.1f}"}
    for title, is_few in (("few records", True), ("all records", False)):
        table = Table(f"Word vectors, with {title}", "Accuracy (%) on the test sets.", columns)
        for name in options.among(_ENGLISH):
            training = _few(name) if is_few else labelled(name, "train")
            plain = _measures(name, training)
            accuracy, error, trained, classified, size = _measures(
                name, training, "--vectors", english_vectors()
            )
            costs = trained - plain[2], plain[3] / classified, size
            table.add(name, plain[0], accuracy, error, *costs)
        table.summarise("Mean", fmean, table.rows)
        yield table
