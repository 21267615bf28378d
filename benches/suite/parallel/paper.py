"""The SBFC paper's experiment: SemEval-2010's cross-lingual task, learnt from parallel text."""

import os
import re
import shlex
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from ..cache import work_path
from ..options import Options
from ..report import Table
from ..senses.tasks import SPACY_SCRIPT, command, data, figures, run, semcor_model
from .texts import LANGUAGES, contents, filtered, largest_pair, parallel

_Arguments = Sequence[str | Path]
_LAYOUTS = ("best", "oof")

# A system's method, its features, and the paper's accuracy in the order of LANGUAGES.
_SYSTEMS: dict[str, tuple[str, str, tuple[int | None, ...]]] = {
    "`baseline`": ("baseline", "paper", (65, 59, 54, 54, 61)),
    "`sbfc`": ("sbfc", "paper", (75, 73, 66, 69, 70)),
    "`sbfc1`": ("sbfc1", "paper", (71, 67, 61, 67, 64)),
    "`sbfc2`": ("sbfc2", "paper", (17, 23, 20, 22, 17)),
    "`nb`": ("nb", "paper", (11, 7, 7, 11, 7)),
    "`tuned`": ("tuned", "paper", (None,) * 5),
    "ParaSense: `knn`": ("knn", "paper", (75, 68, 63, 67, 68)),
    "UvT-WSD: `knn`, `umd` features": ("knn", "umd", (None, 70, None, None, 64)),
    "`sbfc`, default features": ("sbfc", "default", (None,) * 5),
    "The default": ("tuned", "default", (None,) * 5),
}
_T3_COLEUR = (67, 58, 56, 57, 42)


def _tests() -> list[Path]:
    return sorted(data("semeval2010").glob("*.data"))


def _contexts(samples: _Arguments) -> bytes:
    return subprocess.check_output(command("contexts", "--quiet", *samples))


def _parses(samples: _Arguments) -> _Arguments:
    if not (python := os.environ.get("SBFC_SPACY")):
        return []
    return ["--parses", filtered(shlex.join([python, str(SPACY_SCRIPT)]), _contexts(samples))]


def _answers(layout: str) -> Path:
    return work_path(f"answers.{layout}")


def _scores(language: str) -> list[float]:
    """Of the last answers: accuracy on the paper's 19 nouns, and each measure on all 20."""
    gold = sorted(data(f"semeval2010/{language}").iterdir())
    lines = _answers("best").read_text().splitlines(keepends=True)
    _answers("19").write_text("".join(line for line in lines if not line.startswith("job.")))
    nineteen = [path for path in gold if not path.name.startswith("job_")]
    measures = [("19", nineteen, "accuracy"), ("best", gold, "accuracy")]
    measures += [(layout, gold, layout) for layout in _LAYOUTS]
    return [
        figures("score", _answers(layout), *keys, "--measure", measure)["recall"]
        for layout, keys, measure in measures
    ]


def _keep_best() -> None:
    """The best answer is the first of five."""
    _answers("best").write_text(re.sub(r":::([^;\n]*;?).*", r"::\1", _answers("oof").read_text()))


def _train_and_tag(training: _Arguments, testing: _Arguments) -> None:
    model = work_path("paper.senses")
    run("train", *training, "-o", model)
    # A small text can lack some of the nouns, which then count as wrong.
    run("tag", model, *testing, "--on-error", "skip", "--answers", "oof", "-o", _answers("oof"))
    _keep_best()


def _wordnet_senses(samples: _Arguments) -> list[list[str]]:
    """The item, the id and the all-words tagger's sense of each instance."""
    run("tag", semcor_model("tuned"), *samples, "-o", _answers("senses"))
    return [line.split() for line in _answers("senses").read_text().splitlines()]


def _sense_table(examples: Path, language: str) -> None:
    """T3-COLEUR: a WordNet sense gets the translations that it had most often in training."""
    labels = {
        answer.attrib["instance"]: answer.attrib["senseid"]
        for answer in ElementTree.parse(examples).iter("answer")
    }
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item, instance, sense in _wordnet_senses([examples]):
        for key in (item, sense):
            counts[key][labels[instance]] += 1
    five = []
    for item, instance, sense in _wordnet_senses(_tests()):
        # The word's commonest translations fill the places that its sense leaves.
        ranked = [f"{label};" for key in (sense, item) for label, _ in counts[key].most_common(5)]
        ranked = list(dict.fromkeys(ranked))
        five.append(f"{item}.{language} {instance} ::: {''.join(ranked[:5])}\n")
    _answers("oof").write_text("".join(five))
    _keep_best()


def tables(options: Options) -> Iterator[Table]:
    """Every system with English features alone, and then with translations too."""
    given = options.arguments
    language, lemmas = given.language, given.lemmas
    source, target = (given.source, given.target) if given.source else largest_pair(language)
    if language == "fr" and not given.source and not lemmas:
        lemmas = parallel("lemmas.fr.tsv.zst")
    translators = {name: it for name, it in given.translate.items() if name != language}

    links = work_path("paper.links")
    subprocess.run([os.environ["SBFC_BIN"], "align", "-q", source, target, "-o", links], check=True)

    def make_examples(name: str, *more: str | Path) -> Path:
        words = ",".join(path.stem for path in _tests())
        text = ["--source", source, "--target", target, "--links", links, "--language", language]
        run("examples", *text, "--words", words, *more, "-o", work_path(name))
        return work_path(name)

    with_lemmas = ["--lemmas", lemmas] if lemmas else []
    examples = make_examples("examples.xml", *with_lemmas)
    training, tested = [], []
    for name, translator in translators.items():
        aligned = given.translation.get(name) or filtered(translator, contents(source))
        training.append(f"--translation={name}={aligned}")
        tested.append(f"--translation={name}={filtered(translator, _contexts(_tests()))}")
    runs: dict[str, tuple[Path, list[str]]] = {}
    # The paper drops only the labels that occur once, which its rules do by themselves.
    for labels, more in (("common labels", []), ("all labels", ["--rare-labels"])):
        english = make_examples(f"{labels}.xml", *with_lemmas, *more) if more else examples
        runs[f"{labels}, English features"] = (english, [])
        if translators:
            translated = make_examples(f"{labels}, translated.xml", *with_lemmas, *more, *training)
            runs[f"{labels}, translations into {', '.join(translators)}"] = (translated, tested)

    columns = {"Paper": "{:.0f}", "Accuracy, 19": "{:.1f}", "Accuracy": "{:.1f}"}
    columns |= {"Best": "{:.2f}", "Out of five": "{:.2f}"}
    column = list(LANGUAGES).index(language)
    for title, (sample, testing) in runs.items():
        parses = _parses([sample]), _parses(_tests())
        note = f"From {source.name}, with{'' if parses[0] else 'out'} parses."
        table = Table(f"SemEval-2010, {language}: {title}", note, columns)
        for name, (method, features, published) in _SYSTEMS.items():
            if testing and (method == "baseline" or features == "umd"):
                continue
            own, test = parses
            rule = ["--method", method, "--features", features]
            _train_and_tag([sample, *own, *rule], [*_tests(), *test, *testing])
            table.add(name, published[column], *_scores(language))
        if sample == examples:
            if lemmas:
                _train_and_tag([make_examples("grouped.xml")], _tests())
                table.add("The default, without `--lemmas`", None, *_scores(language))
            _sense_table(examples, language)
            table.add("T3-COLEUR", _T3_COLEUR[column], *_scores(language))
        yield table
