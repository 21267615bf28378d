"""The axis of commands, and how those that stream grow with their input."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import layouts, workloads
from ..cache import cached_bytes, work_path
from ..corpora import labelled
from ..options import Options
from ..parallel.texts import contents, largest_pair
from ..report import Table
from ..sbfc import Sbfc
from ..senses.tasks import SEMCOR, SENSEVAL_3, data
from ..timing import peak_bytes, pinned, process_seconds, seconds
from ..workloads import MB, megabytes
from . import race

_CORES = 2
_WORDNET = Path("/usr/share/wordnet")

_Line = Sequence[str | Path]


def _out(name: str) -> _Line:
    return ["-o", work_path(f"scratch/grid.{name}")]


def _command(line: _Line) -> _Line:
    """These two take no options for running."""
    is_plain = line[0] == "inspect" or line[1] == "score"
    return [os.environ["SBFC_BIN"], *line, *([] if is_plain else ["--quiet"])]


def _copies(source: Path, count: int) -> Path:
    name = f"workloads/{count}-of-{source.parent.name}-{source.name}"
    return cached_bytes(name, lambda: [source.read_bytes()] * count)


def _streaming(copies: int) -> dict[str, tuple[_Line, Path]]:
    """Each streaming command less its input, and copies of the base set as that input."""
    model, senses = Sbfc().model(race.BASE_SET), _out("senses")
    process_seconds(*_command(["wsd", "train", data(SENSEVAL_3.train), *senses]))
    once = workloads.test_text(race.BASE_SET)
    text, records = _copies(once, copies), _copies(labelled(race.BASE_SET, "test"), copies)
    return {
        "predict": (["predict", model], text),
        "eval": (["eval", model], records),
        "tag": (["tag", "-m", model], _copies(layouts.as_jsonl(once), copies)),
        "explain": (["explain", model], text),
        "pack": (["pack", "-o", os.devnull], records),
        "count": (["count", *_out("counts")], records),
        "train": (["train", *_out("sbfc")], records),
        "wsd tag": (["wsd", "tag", senses[1]], text),
    }


def _others() -> dict[str, tuple[_Line, Sequence[Path]]]:
    """The other commands in full, and the files that their rates count."""
    model, records = Sbfc().model(race.BASE_SET), labelled(race.BASE_SET, "train")
    text, sample, answers = (
        workloads.test_text(race.BASE_SET),
        data(SENSEVAL_3.train),
        _out("answers"),
    )
    english, french = pair = largest_pair("fr")
    sides: _Line = ["--source", english, "--target", french, "--links", _out("links")[1]]
    return {
        "inspect": (["inspect", model], [model]),
        "compare": (["compare", records], [records]),
        "profile": (["profile", model, text], []),
        "align": (["align", *pair, *_out("links")], pair),
        "wsd examples": (
            ["wsd", "examples", *sides, "--language", "fr", "--words", "coach,job"],
            pair,
        ),
        "wsd induce": (["wsd", "induce", *sides, "--wordnet", _WORDNET, *_out("induced")], pair),
        "wsd train, Senseval-3": (["wsd", "train", sample, *_out("senses")], [sample]),
        "wsd train, SemCor": (["wsd", "train", data(SEMCOR), *_out("semcor")], [data(SEMCOR)]),
        "wsd validate": (["wsd", "validate", sample], [sample]),
        "wsd contexts": (["wsd", "contexts", sample], [sample]),
        "wsd tag, marked words": (
            ["wsd", "tag", _out("senses")[1], data(SENSEVAL_3.test), *answers],
            [data(SENSEVAL_3.test)],
        ),
        "wsd score": (["wsd", "score", answers[1], data(SENSEVAL_3.key)], []),
    }


def _measure(line: _Line, runs: int) -> tuple[float, float]:
    """The least seconds, and the least peak of resident MB."""
    peaks: list[int] = []
    with pinned(_CORES):
        best = min(seconds(lambda: peaks.append(peak_bytes(*_command(line)))) for _ in range(runs))
    return best, min(peaks) / MB


def _copies_for(size: int) -> int:
    return max(1, round(size / megabytes(workloads.test_text(race.BASE_SET))))


def tables(options: Options) -> Iterator[Table]:
    """Every command once."""
    note = f"On {_CORES} cores. Rates are of uncompressed input, and memory includes the model."
    table = Table("Commands", note, {"s": "{:.2f}", "MB/s": "{:,.0f}", "Peak MB": "{:,.0f}"})
    streaming = _streaming(_copies_for(options.scaled(race.TEXT_MB)))
    lines = {name: ([*line, source], [source]) for name, (line, source) in streaming.items()}
    for name, (line, sources) in (*lines.items(), *_others().items()):
        took, peak = _measure(line, options.runs if name in streaming else 1)
        size = sum(len(contents(source)) for source in sources) / MB
        table.add(name, took, size / took if sources else None, peak)
    yield table


def growth(options: Options) -> Iterator[Table]:
    """The streaming commands at one and ten times the input."""
    size = options.scaled(race.TEXT_MB)
    table = Table(
        "Ten times the input",
        f"Files of about {size:,} and {10 * size:,} MB on {_CORES} cores, and resident memory.",
        {"s": "{:.2f}", "Times as long": "{:.1f}", "Peak MB": "{:,.0f}", "Then": "{:,.0f}"},
    )
    small, large = _streaming(_copies_for(size)), _streaming(10 * _copies_for(size))
    for name in small:
        (short, before), (long, after) = (
            _measure([*line, source], options.runs) for line, source in (small[name], large[name])
        )
        table.add(name, short, long / short, before, after)
    yield table
