"""The axes of the text itself: its records' length, its labels and its script."""

from collections.abc import Iterator

from .. import workloads
from ..fasttext import FastTextNew
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..workloads import megabytes, resized
from . import derived, race

_LENGTHS = {"20 bytes": 20, "1 KB": 1000, "1 MB": 1_000_000}
_LABEL_COUNTS = (2, 20, 100, 1000, 10_000)
# Beyond this, Vowpal Wabbit takes minutes to train and is far behind fastText.
_MOST_VOWPAL_LABELS = 100
_LATIN = "ces deu fin fra hun ita nld pol por ron spa swe"
_CYRILLIC = "bak bel bul kaz kir mkd mon rus srp-Cyrl tat tgk-Cyrl ukr"
_CHINESE = "thucnews_titles"


def record_lengths(options: Options) -> Iterator[Table]:
    """The same words in short, middling and long records."""
    table = race.table("Record length", "Each set's test text, with its line ends moved.")
    for name in ("imdb", race.BASE_SET):
        model = Sbfc().model(name)
        for length, size in _LENGTHS.items():
            text = derived.reflowed(workloads.test_text(name), size)
            job = race.ours(model, resized(text, options.scaled(race.TEXT_MB)))
            peers = race.theirs(name, resized(text, 2 if size < 100 else race.PEER_MB))
            race.add(table, {f"{name}, {length}": job}, peers, options)
    yield table


def label_counts(options: Options) -> Iterator[Table]:
    """The same records under more and more labels."""
    table = race.table("Labels", "Pieces of 30 words from reviews, with made-up labels.")
    for count in _LABEL_COUNTS:
        name = derived.with_labels(count)
        text, is_many = workloads.test_text(name), count > _MOST_VOWPAL_LABELS
        size = options.scaled(race.TEXT_MB * 100 // max(count, 100))
        jobs = {f"{count:,}": race.ours(Sbfc().model(name), resized(text, size))}
        tools = [FastTextNew()] if is_many else race.PEERS
        race.add(table, jobs, race.theirs(name, text, tools), options)
        if is_many:
            approximate = race.theirs(name, text, [FastTextNew(loss="hs")])
            renamed = {f"{row}, hierarchical softmax": job for row, job in jobs.items()}
            race.add(table, renamed, approximate, options)
    yield table


def scripts(options: Options) -> Iterator[Table]:
    """Twelve languages in each of two alphabets, and Chinese."""
    note = "The peers get Chinese cut into characters, and its size is that of the uncut text."
    table = race.table("Scripts", note)
    latin, cyrillic = derived.languages("latin", _LATIN), derived.languages("cyrillic", _CYRILLIC)
    for script, name, peers_set in (
        ("Latin", latin, latin),
        ("Cyrillic", cyrillic, cyrillic),
        ("Chinese", _CHINESE, derived.spaced(_CHINESE)),
    ):
        job = race.ours(Sbfc().model(name), workloads.repeated(name, options.scaled(race.TEXT_MB)))
        share = megabytes(workloads.test_text(name)) / megabytes(workloads.test_text(peers_set))
        peers = race.theirs(peers_set, workloads.repeated(peers_set, race.PEER_MB))
        race.add(table, {script: job}, [(timer, size * share) for timer, size in peers], options)
    yield table
