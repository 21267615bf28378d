"""The `hard-cases` section: near copies in the training data, and languages of single words."""

import json
import random
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .cache import work_path
from .corpora import LANGUAGE_SET, labelled, other_languages
from .options import Options
from .report import Table
from .sbfc import Sbfc

_COPIED_SETS = ("mr", "banking77", "agnews_part")
_OTHER_TEXT = ("sentences", "pairs", "words")


def _edits() -> dict[str, Callable[[list[bytes]], list[bytes]]]:
    """Each takes a line's words, of which the first is its label."""
    draw = random.Random(1)

    def drop(words: list[bytes]) -> list[bytes]:
        at = draw.randrange(1, len(words)) if len(words) > 2 else len(words)
        return words[:at] + words[at + 1 :]

    return {
        "a suffix": lambda words: [*words, b"Read more"],
        "a prefix": lambda words: [words[0], b"RT:", *words[1:]],
        "a word dropped": drop,
    }


def _evaluate(sbfc: Sbfc, model: Path, records: Path) -> dict[str, Any]:
    command = sbfc.command("eval", 2, "--json", model, records)
    return dict(json.loads(subprocess.check_output(command)))


def _near_copies(sbfc: Sbfc, options: Options) -> Table:
    table = Table(
        "Near copies",
        "Every training record is joined by an edited copy.",
        {"accuracy": "{:.1%}", "calibration error": "{:.3f}", "estimate": "{:.1%}"},
    )
    records, model = work_path("scratch/copies.txt"), work_path("scratch/copies.sbfc")
    for name in options.among(_COPIED_SETS):
        lines = labelled(name, "train").read_bytes().splitlines()
        for edit, change in {"no copies": None, **_edits()}.items():
            copies = [b" ".join(change(line.split())) for line in lines] if change else []
            records.write_bytes(b"\n".join(lines + copies))
            sbfc.train_on(records, model)
            metrics = _evaluate(sbfc, model, labelled(name, "test"))
            estimate = json.loads(sbfc.inspect(model))["held_out_accuracy"]
            table.add(f"{name}, {edit}", metrics["accuracy"], metrics["ece"], estimate)
    return table


def _short_texts(sbfc: Sbfc) -> Table:
    table = Table(
        "Languages of text from elsewhere",
        f"The default {LANGUAGE_SET} model on Lingua's test data.",
        {"accuracy": "{:.1%}"},
    )
    model = sbfc.model(LANGUAGE_SET)
    for part in _OTHER_TEXT:
        table.add(part, _evaluate(sbfc, model, other_languages(part))["accuracy"])
    return table


def tables(options: Options) -> Iterator[Table]:
    """A table for each case."""
    sbfc = Sbfc()
    yield _near_copies(sbfc, options)
    if LANGUAGE_SET in options.sets:
        yield _short_texts(sbfc)
