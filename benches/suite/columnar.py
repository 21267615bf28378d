"""The `parquet` section: what each kind of output costs when Parquet is tagged."""

# mypy: disable-error-code="import-not-found, import-untyped"

import pyarrow.parquet

from . import layouts
from .cache import work_path
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .tag import CORPUS_SET, corpus_text
from .timing import best_times, pinned
from .workloads import count_lines, megabytes

_OUTPUTS = {
    "Sidecar": ("sidecar.jsonl", "--sidecar"),
    "Copy": ("copy.parquet",),
    "Half kept": ("half.parquet", "--keep", "sbfc==pos"),
}


def tables(options: Options) -> Table:
    """One table, with a row for each number of cores."""
    text = corpus_text(options)
    source, sbfc = layouts.as_parquet(text), Sbfc()
    table = Table(
        "Tagging Parquet",
        f"MB/s of {megabytes(text):.0f} MB of {CORPUS_SET}'s text, in one file with snappy pages. "
        "The whole process is timed, and it syncs its output.",
        dict.fromkeys(_OUTPUTS, "{:,.0f}") | {"Copy / sidecar": "{:.2f}"},
    )
    model = sbfc.model(CORPUS_SET)
    for cores in (1, 2):
        timers = {
            kind: sbfc.tagger(model, source, work_path(f"scratch/{name}"), cores, *flags)
            for kind, (name, *flags) in _OUTPUTS.items()
        }
        with pinned(cores):
            took = best_times(timers, options.runs)
        copy = work_path("scratch/copy.parquet")
        if pyarrow.parquet.read_metadata(copy).num_rows != count_lines(text):
            raise SystemExit(f"benches: {copy} does not have a row for each record")
        rates = [megabytes(text) / seconds for seconds in took.values()]
        table.add(f"{cores} core{'s' if cores > 1 else ''}", *rates, took["Sidecar"] / took["Copy"])
    return table
