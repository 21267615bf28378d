"""The sections, named as the manual names them. Each is imported only when it is run."""

from collections.abc import Callable, Iterable
from importlib import import_module

from .options import Options
from .report import Table

SECTIONS = {
    "accuracy": "accuracy.tables",
    "hard-cases": "hard_cases.tables",
    "pages": "pages.tables",
    "numbers": "targets.numbers",
    "mistakes": "targets.mistakes",
    "classifying": "predict.tables",
    "training": "train.tables",
    "tagging": "tag.tables",
    "parquet": "columnar.tables",
    "buckets": "buckets.tables",
    "fasttext-predict": "imported.speed.tables",
    "fasttext-import": "imported.opening.tables",
    "fasttext-tag": "imported.tagging.tables",
    "wet": "wet.tables",
    "learners": "learners.tables",
    "word-vectors": "word_vectors.tables",
    "svm": "learners.svm_tables",
    "many-labels": "learners.many_label_tables",
    "scaling": "scaling.tables",
    "headroom": "headroom.tables",
    "memory": "memory.tables",
    "grid-records": "grid.text.record_lengths",
    "grid-labels": "grid.text.label_counts",
    "grid-scripts": "grid.text.scripts",
    "grid-simd": "grid.machine.vector_levels",
    "grid-sizes": "grid.machine.input_sizes",
    "grid-formats": "grid.formats.tables",
    "grid-methods": "grid.methods.tables",
    "grid-interfaces": "grid.interfaces.tables",
    "grid-commands": "grid.commands.tables",
    "grid-growth": "grid.commands.growth",
    "python-columns": "python.calls.columns",
    "python-calls": "python.calls.single_calls",
    "python-spark": "python.spark.tagging",
    "senses-accuracy": "senses.accuracy.tables",
    "senses-speed": "senses.speed.tables",
    "parallel-paper": "parallel.paper.tables",
    "parallel-languages": "parallel.six_languages.tables",
    "parallel-induce": "parallel.induced.tables",
    "parallel-align": "parallel.alignment.tables",
    "parallel-eflomal": "parallel.alignment.peer_tables",
}
"""Each section's function, by its path in this package."""


def named(name: str) -> list[str]:
    """The section with this name, or the family that it starts, such as `grid`."""
    return [section for section in SECTIONS if f"{section}-".startswith(f"{name}-")]


def tables(section: str, options: Options) -> Iterable[Table]:
    """Runs a section."""
    module, _, name = SECTIONS[section].rpartition(".")
    function: Callable[[Options], Table | Iterable[Table]]
    function = getattr(import_module(f".{module}", __package__), name)
    result = function(options)
    return [result] if isinstance(result, Table) else result
