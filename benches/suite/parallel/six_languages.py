"""Each of the five languages as the target, with the other four as features."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ..cache import work_path
from ..options import Options
from ..report import Table
from ..senses.tasks import figures, run
from .texts import LANGUAGES, ntrex

# SemEval's nouns hardly occur in this text. These are among its commonest.
_WORDS = "time,people,day,week,home,way,team,party,state,case,place,point,game,match,deal,report"
_HELD_OUT = 4


def _part(examples: Path, held_out: bool) -> Path:
    """The examples of every fourth line, or of the others."""
    tree = ElementTree.parse(examples)
    for word in tree.getroot():
        for instance in list(word):
            line = int(instance.attrib["id"].split(".")[-2])
            if (line % _HELD_OUT == 0) != held_out:
                word.remove(instance)
    path = work_path("held-out.xml" if held_out else "kept.xml")
    tree.write(path, encoding="utf-8")
    return path


def _accuracy(language: str, method: str, others: list[str]) -> float:
    examples, model, answers = (work_path(f"ntrex.{end}") for end in ("xml", "senses", "answers"))
    text: list[str | Path] = ["--source", ntrex("en"), "--target", ntrex(language)]
    text += [f"--translation={other}={ntrex(other)}" for other in others]
    run("examples", *text, "--language", language, "--words", _WORDS, "-o", examples)
    run("train", _part(examples, held_out=False), "--method", method, "-o", model)
    test = _part(examples, held_out=True)
    run("tag", model, test, "-o", answers)
    return figures("score", answers, test)["recall"]


def tables(_: Options) -> Iterator[Table]:
    """Agreement with the aligned translation."""
    columns = ["`baseline`", "`sbfc`", "`sbfc`, 4 more", "`tuned`", "`tuned`, 4 more"]
    note = "The share of held-out examples that get their aligned translation (%)."
    table = Table("NTREX in six languages", note, dict.fromkeys(columns, "{:.1f}"))
    for language in LANGUAGES:
        others = [other for other in LANGUAGES if other != language]
        rules = [("baseline", []), ("sbfc", []), ("sbfc", others), ("tuned", []), ("tuned", others)]
        table.add(language, *(_accuracy(language, *rule) for rule in rules))
    yield table
