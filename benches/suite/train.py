"""The `train` section: time to train on two cores, and the size of the model."""

from collections.abc import Iterator
from functools import partial

from . import fasttext
from .corpora import LANGUAGE_SET
from .options import Options
from .report import Table
from .sbfc import DEFAULT_NGRAMS, Sbfc
from .timing import best_times, pinned
from .tool import TRAINING_THREADS
from .vowpal import VowpalWabbit
from .workloads import megabytes

_SETS = ("imdb", "20news", LANGUAGE_SET)
_OVER_FASTTEXT = "fastest fastText / sbfc"
_OVER_VOWPAL = "vowpalwabbit / sbfc"
_SIZE_RATIO = "sbfc / fastText"


def tables(options: Options) -> Iterator[Table]:
    """A table of times and one of sizes."""
    sbfc, fasttexts, vowpal = Sbfc(), fasttext.installed(), VowpalWabbit()
    tools = [sbfc, *fasttexts, vowpal]
    names = [tool.name for tool in tools]
    times = Table(
        "Training",
        f"Seconds on {TRAINING_THREADS} cores with words and pairs, writing the model included, "
        f"best of {options.runs}. fastText: dim 16, 5 epochs. Vowpal Wabbit: one pass, `-b 22`, "
        "without start-up or input conversion.",
        dict.fromkeys(names, "{:.2f}") | dict.fromkeys((_OVER_FASTTEXT, _OVER_VOWPAL), "{:.1f}x"),
    )
    sizes = Table(
        "Model sizes",
        "MB on disk, for the models trained above. Vowpal Wabbit's hold its optimiser's state.",
        dict.fromkeys(names, "{:.1f}") | {_SIZE_RATIO: "{:.2f}"},
    )
    for name in options.among(_SETS):
        timers = {
            tool.name: partial(tool.train, name, DEFAULT_NGRAMS, tool.scratch_model())
            for tool in tools
        }
        with pinned(TRAINING_THREADS):
            took = best_times(timers, options.runs)
        times.rows[name] = took | {
            _OVER_FASTTEXT: min(took[tool.name] for tool in fasttexts) / took[sbfc.name],
            _OVER_VOWPAL: took[vowpal.name] / took[sbfc.name],
        }
        size = {tool.name: megabytes(tool.scratch_model()) for tool in tools}
        sizes.rows[name] = size | {_SIZE_RATIO: size[sbfc.name] / size[fasttexts[0].name]}
    yield times
    yield sizes
