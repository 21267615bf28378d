"""The `accuracy` section: each set's test accuracy."""

from collections.abc import Iterator
from statistics import fmean

from . import fasttext_accuracy
from .corpora import LANGUAGE_SET, TEN_SETS
from .options import Options
from .report import Table
from .sbfc import Sbfc

_COLUMNS = {
    "sbfc": "{:.1f}",
    "sbfc calibration error": "{:.3f}",
    "sbfc --method svm": "{:.1f}",
    "sbfc --method nb": "{:.1f}",
    "sbfc --method sbfc": "{:.1f}",
    "fastText, defaults": "{:.1f}",
    "fastText, best of 5": "{:.1f}",
}


def tables(options: Options) -> Iterator[Table]:
    """One table, whose mean leaves out language identification."""
    table = Table(
        "Accuracy",
        "Per cent of test records. fastText is `fasttext-new` on one thread. Its best is picked on "
        "the test set, among its defaults and, on lower-cased tokens with and without punctuation, "
        "`-epoch 25 -lr 0.5 -dim 50` and `-epoch 50 -lr 1 -wordNgrams 2 -dim 50`.",
        _COLUMNS,
    )
    for name in options.among(TEN_SETS):
        table.add(name, *_cells(name))
    table.summarise(f"Mean of these {len(table.rows)}", fmean, table.rows)
    if LANGUAGE_SET in options.sets:
        table.add(LANGUAGE_SET, *_cells(LANGUAGE_SET))
    yield table


def _cells(name: str) -> tuple[float, ...]:
    default = Sbfc().evaluate(name)
    return (
        100 * default["accuracy"],
        default["ece"],
        *(100 * Sbfc(method).evaluate(name)["accuracy"] for method in ("svm", "nb", "sbfc")),
        100 * fasttext_accuracy.with_defaults(name),
        100 * fasttext_accuracy.best_of_five(name),
    )
