"""The `tag` section: tagging a folder of compressed shards, against a Python loop."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from . import fasttext_tagger, layouts, workloads
from .cache import work_path
from .fasttext import FastTextNew
from .options import Options
from .report import Table
from .sbfc import DEFAULT_NGRAMS, Sbfc
from .timing import Timer, best_times, peak_bytes, pinned
from .workloads import MB, megabytes

CORPUS_SET = "imdb"

_CORPUS_MB = 250
_SAMPLE_SHARDS = 4
_CORES = 2
_OUTPUTS = {"tagged .jsonl.zst": False, "sidecars": True}


def corpus_text(options: Options) -> Path:
    """The plain text that the shards are made from."""
    return workloads.resized(workloads.test_text(CORPUS_SET), options.scaled(_CORPUS_MB))


def tables(options: Options) -> Iterator[Table]:
    """One table, with a row for each kind of output and number of cores."""
    if CORPUS_SET not in options.sets:
        return
    folder = layouts.as_shards(corpus_text(options))
    shards = layouts.shards_in(folder)
    peer_shards = shards if options.whole else shards[:: len(shards) // _SAMPLE_SHARDS]
    (size, records), (peer_size, peer_records) = _extent(shards), _extent(peer_shards)
    table = Table(
        "Tagging a folder",
        f"MB/s of uncompressed JSONL, from {size:,.0f} MB of {CORPUS_SET} in {len(shards)} zstd "
        f"shards, best of {options.runs}. Both write zstd level {fasttext_tagger.ZSTD_LEVEL}; only "
        "sbfc syncs its files. sbfc is timed as a whole process. The loop (zstandard, orjson and "
        "batches for `fasttext-new` with dim 16 and pairs, in one process for each core) is timed "
        f"without start-up or loading, on {len(peer_shards)} of the shards.",
        {"sbfc": "{:,.0f}", "Python loop": "{:,.0f}", "sbfc / loop": "{:.1f}x"}
        | {"sbfc's speed-up": "{:.2f}x", "sbfc's peak MB": "{:.0f}", "Its model's MB": "{:.0f}"},
    )
    sbfc = Sbfc()
    model, peer_model = sbfc.model(CORPUS_SET), FastTextNew().model(CORPUS_SET, DEFAULT_NGRAMS)
    ours, theirs = work_path("scratch/sbfc.tagged"), work_path("scratch/loop.tagged")
    one_core: dict[str, float] = {}
    for cores in (1, _CORES):
        with (
            pinned(cores),
            fasttext_tagger.tagger({"sbfc": peer_model}, peer_shards, cores) as loop,
        ):
            for kind, sidecar in _OUTPUTS.items():
                flags = ["--sidecar"] if sidecar else []
                peak = peak_bytes(*sbfc.tag_command(model, folder, ours, cores), *flags)
                timers: dict[Path, Timer] = {
                    ours: sbfc.tagger(model, folder, ours, cores, *flags),
                    theirs: partial(loop, theirs, sidecar),
                }
                took = best_times(timers, options.runs)
                for output, expected in ((ours, records), (theirs, peer_records)):
                    if _extent(layouts.shards_in(output))[1] != expected:
                        raise SystemExit(f"benches: {output} does not have a line for each record")
                rate, peer_rate = size / took[ours], peer_size / took[theirs]
                speed_up = rate / one_core.setdefault(kind, rate)
                cells = (rate, peer_rate, rate / peer_rate, speed_up, peak / MB, megabytes(model))
                table.add(f"{cores} core{'s' if cores > 1 else ''}, {kind}", *cells)
    yield table


def _extent(shards: Sequence[Path]) -> tuple[float, int]:
    """The shards' uncompressed MB, and their records."""
    counts = [(len(data), data.count(b"\n")) for data in map(layouts.shard_bytes, shards)]
    return sum(size for size, _ in counts) / MB, sum(lines for _, lines in counts)
