"""The `predict` section: speed of classifying on one core."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from . import chart, fasttext, workloads
from .cache import work_path
from .options import Options
from .report import Row, Table
from .sbfc import Sbfc
from .timing import best_times, pinned
from .tool import Tool
from .vowpal import VowpalWabbit

_SAMPLE_MB = 20
_TEXTS = {
    "repeated test text": workloads.repeated,
    "text that does not repeat": workloads.unrepeated,
}
_FEATURES = {"words and pairs": 2, "words": 1}
_RATIO = "sbfc / fastest peer"


def tables(options: Options) -> Iterator[Table]:
    """One table for each kind of text and of features, and a chart of the first kind."""
    peers = [*fasttext.installed(), VowpalWabbit()]
    columns = {tool.name: "{:,.0f}" for tool in (Sbfc(), *peers)} | {_RATIO: "{:.1f}x"}
    note = (
        f"MB/s of plain text on one core, labels written to a file, best of {options.runs}. "
        "sbfc is timed as a whole process; the peers without start-up, loading or conversion"
    )
    note += "." if options.whole else f", on {_SAMPLE_MB} MB of evenly spaced runs of lines."
    panels: dict[str, Table] = {}
    for (text, workload), (features, ngrams) in product(_TEXTS.items(), _FEATURES.items()):
        table = Table(f"Classifying {text}: {features}", note, columns)
        for name in options.among(workloads.WORKLOAD_SETS):
            table.rows[name] = _rates(name, ngrams, workload(name), peers, options)
        table.summarise("Geometric mean", geometric_mean, table.rows)
        panels.setdefault(features.capitalize(), table)
        yield table
    if all(table.rows for table in panels.values()):
        title = "MB/s classified on one core, and sbfc's lead over the faster peer"
        tools = (Sbfc.name, fasttext.FastTextNew().name, VowpalWabbit.name)
        work_path("classifying.svg").write_text(chart.svg(title, panels, tools))


def _rates(name: str, ngrams: int, text: Path, peers: Sequence[Tool], options: Options) -> Row:
    peer_text = text if options.whole else workloads.sample(text, _SAMPLE_MB)
    texts = {Sbfc(): text} | dict.fromkeys(peers, peer_text)
    models = {tool: tool.model(name, ngrams) for tool in texts}
    labels = {tool: work_path(f"scratch/{tool.name}.labels") for tool in texts}
    with pinned(1):
        timers = {tool: tool.predictor(models[tool], texts[tool], labels[tool]) for tool in texts}
        times = best_times(timers, options.runs)
    for tool, source in texts.items():
        workloads.check_lines(tool.name, labels[tool], workloads.count_lines(source))
    rates = {tool.name: workloads.megabytes(texts[tool]) / times[tool] for tool in texts}
    return rates | {_RATIO: rates[Sbfc.name] / max(rates[peer.name] for peer in peers)}
