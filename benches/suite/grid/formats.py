"""The axis of formats and compression."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import layouts, liblinear, vowpal, workloads
from ..cache import cached_bytes, work_path
from ..corpora import as_published
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import Timer, process_seconds
from ..workloads import megabytes
from . import race

_COMPRESSORS = {"zstd": ".zst", "gzip": ".gz", "xz": ".xz", "bzip2": ".bz2"}
_TEXT_MB = 50


def _compressed(text: Path, tool: str) -> Path:
    """Copies of the compressed text, so that no window holds a repeat."""
    name = f"workloads/{text.stem}.twice.txt{_COMPRESSORS[tool]}"
    return cached_bytes(name, lambda: 2 * [subprocess.check_output((tool, "-c", text))])


def _copied(name: str, size: int) -> Path:
    return cached_bytes(
        f"workloads/copied-{size}.{name}", lambda: workloads.copies(as_published(name), size)
    )


def _trained(records: Path, *flags: str) -> Path:
    Sbfc().train_on(records, Sbfc().scratch_model(), *flags)
    return Sbfc().scratch_model()


def _text_formats(options: Options) -> Table:
    note = "Sizes are those of the plain text, which is all that the peers are given."
    table = race.table("Formats of text, and compression", note)
    model, text = Sbfc().model(race.BASE_SET), race.base_text(options)
    packed, once = work_path("scratch/instances.packed"), workloads.test_text(race.BASE_SET)
    Sbfc().pack(text, packed)
    files = {
        "plain text": text,
        "JSONL": layouts.as_jsonl(text),
        "CSV": layouts.as_table(text, "csv"),
        "TSV": layouts.as_table(text, "tsv"),
        "Parquet": layouts.as_parquet(text),
        "packed": packed,
    }
    jobs = {form: race.ours(model, file, megabytes(text)) for form, file in files.items()}
    race.add(table, jobs, race.base_peers(), options)
    streams = {tool: _compressed(once, tool) for tool in _COMPRESSORS}
    for tool, file in streams.items():
        # A peer needs the decompressor's time on top of its own.
        decode, size = partial(process_seconds, tool, "-tq", file), 2 * megabytes(once)
        peers: list[race.Job] = [
            (partial(_piped, timer, size / part, decode), size) for timer, part in race.base_peers()
        ]
        race.add(table, {tool: race.ours(model, file, size)}, peers, options)
    return table


def _piped(classify: Timer, times: float, decode: Timer) -> float:
    return times * classify() + decode()


def _feature_formats(options: Options) -> Table:
    note = "Each format's own tool is its peer: LIBLINEAR, Vowpal Wabbit, and TiMBL against `knn`."
    table, size = race.table("Formats of features", note), options.scaled(_TEXT_MB)
    peer_labels = race.labels_of("peer")

    training, records = as_published("a9a"), _copied("a9a.t", size)
    peers: list[race.Job] = []
    if liblinear.is_installed():
        few = _copied("a9a.t", race.PEER_MB)
        peers = [(liblinear.predictor(training, few, peer_labels), megabytes(few))]
    race.add(table, {"LIBSVM": race.ours(_trained(training), records)}, peers, options)

    reviews = workloads.test_text("imdb")
    few = workloads.resized(reviews, race.PEER_MB)
    peer, examples = vowpal.VowpalWabbit(), vowpal.converted(workloads.resized(reviews, size))
    peers = [(peer.predictor(peer.model("imdb", 1), few, peer_labels), megabytes(few))]
    job = race.ours(_trained(vowpal.training_input("imdb")), examples)
    race.add(table, {"Vowpal Wabbit": job}, peers, options)

    training, records = as_published("dimin.train"), _copied("dimin.test", size // 5 + 1)
    peers = []
    if shutil.which("timbl"):
        few = _copied("dimin.test", 1)
        timbl = ("timbl", "-f", training, "-t", few, "-o", peer_labels)
        peers = [(partial(process_seconds, *timbl, quiet=True), megabytes(few))]
    for method in ("tuned", "knn"):
        job = race.ours(_trained(training, "--format", "columns", "--method", method), records)
        race.add(table, {f"TiMBL, `{method}`": job}, peers, options)
    return table


def tables(options: Options) -> Iterator[Table]:
    """Text in each wrapping, and then the formats of ready-made features."""
    yield _text_formats(options)
    yield _feature_formats(options)
