"""Maryland's unsupervised model on all-words tasks, beside chance and two controls."""

import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..cache import work_path
from ..options import Options
from ..report import Table
from ..senses.tasks import ALL_WORDS, command, data, run
from .texts import APERTIUM, contents, filtered, largest_pair

_Key = dict[str, list[str]]


def _shuffled(path: Path, name: str) -> Path:
    lines = contents(path).removesuffix(b"\n").split(b"\n")
    random.Random(1).shuffle(lines)
    work_path(name).write_bytes(b"\n".join(lines) + b"\n")
    return work_path(name)


def _read(path: Path) -> _Key:
    return {name: senses for name, *senses in map(str.split, path.read_text().splitlines())}


def _item(sense: str) -> str:
    """The lemma and the part of speech in a sense key. Adjectives have two numbers."""
    return sense[: sense.index("%") + 2].replace("%5", "%3")


def _recall(answers: _Key, key: _Key) -> float:
    """An instance with several answers gets the mean of their credit."""
    given = [(answers.get(name) or [""], right) for name, right in key.items()]
    return 100 * sum(len({*own} & {*right}) / len(own) for own, right in given) / len(key)


def tables(options: Options) -> Iterator[Table]:
    """Recall on the nouns, and on all words where a system answers for them."""
    inventory: _Key = defaultdict(list)
    index = map(str.split, (options.arguments.wordnet / "index.sense").read_text().splitlines())
    for sense, *_ in sorted(index, key=lambda fields: int(fields[2])):
        inventory[_item(sense)].append(sense)

    english, spanish = largest_pair("es")
    real, control = work_path("induced.senses"), work_path("shuffled.senses")
    for model, target in ((real, spanish), (control, _shuffled(spanish, "shuffled.es"))):
        text: list[str | Path] = ["--source", english, "--target", target]
        run("induce", *text, "--wordnet", options.arguments.wordnet, "-o", model)

    for task in ALL_WORDS:
        key, test, answers = _read(data(task.key)), data(task.test), work_path("induced.answers")
        nouns = {name: senses for name, senses in key.items() if "%1" in senses[0]}
        note = f"Recall (%) on {len(nouns):,} nouns and {len(key):,} words."
        columns = {"Nouns": "{:.1f}", "All words": "{:.1f}"}
        table = Table(f"Induced senses on {task.name}", note, columns)
        for name, most in (("The first sense", 1), ("A random sense", None)):
            given = {name: inventory[_item(senses[0])][:most] for name, senses in key.items()}
            table.add(name, _recall(given, nouns), _recall(given, key))

        translated = filtered(APERTIUM, subprocess.check_output(command("contexts", "-q", test)))
        mixed = _shuffled(translated, "shuffled-test.es")
        blank = work_path("blank.es")
        blank.write_bytes(b"\n" * contents(mixed).count(b"\n"))
        for name, model, translation, fallback in (
            ("The default", real, translated, "first-sense"),
            ("`--fallback none`", real, translated, "none"),
            ("`none`, trained on shuffled translations", control, translated, "none"),
            ("`none`, tagging with shuffled translations", real, mixed, "none"),
            ("`--fallback likeliest`", real, translated, "likeliest"),
            ("`likeliest`, tagging with shuffled translations", real, mixed, "likeliest"),
            ("`likeliest`, tagging with empty translations", real, blank, "likeliest"),
        ):
            flags = [f"--translation=es={translation}", f"--fallback={fallback}"]
            run("tag", model, test, *flags, "-o", answers)
            whole = _recall(_read(answers), key) if fallback == "first-sense" else None
            table.add(name, _recall(_read(answers), nouns), whole)
        yield table
