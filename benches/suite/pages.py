"""The `pages` section: scores of text that is unlike the training text, and of huge records."""

import json
import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from .cache import cached, cached_bytes, work_path
from .corpora import LANGUAGE_SET, europarl, labelled, records, web_pages
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import peak_bytes
from .workloads import MB

_CUT = 0.65
_SHARE_ERROR = 0.15
_LENGTHS = {"20 KB": 20_000, "200 KB": 200_000, "2 MB": 2_000_000}
_SHORT_SETS = ("goemotions", "mr", "agnews_part")
_HUGE_BYTES = 60 * MB


def _model(sbfc: Sbfc, name: str) -> Path:
    path = work_path(f"pages/{name}.sbfc")
    sbfc.train_on(labelled(name, "train"), path)
    return path


def _tags(sbfc: Sbfc, model: Path, texts: Sequence[str]) -> list[dict[str, Any]]:
    """What `tag` says of each text, with every label's score."""
    command = [*sbfc.command("tag", 2), "-m", f"m={model}", "--sidecar", "--all-scores"]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    output = subprocess.check_output(command, input=lines, text=True)
    return [json.loads(line)["m"] for line in output.splitlines()]


def _english_share(page: dict[str, Any]) -> float:
    """By characters. The English lines of a mixed page come first."""
    lines = page["text"].split("\n")
    english = lines[: len(lines) * page["metadata"]["eng_pct"] // 100]
    return sum(map(len, english)) / sum(map(len, lines))


def _kinds(sbfc: Sbfc, model: Path) -> Table:
    pages = [json.loads(line) for line in web_pages().read_bytes().splitlines()]
    passed: dict[str, list[bool]] = defaultdict(list)
    for page, tag in zip(pages, _tags(sbfc, model, [page["text"] for page in pages]), strict=True):
        if (kind := page["metadata"]["kind"]) == "mixed":
            passed[kind].append(abs(tag["scores"]["eng"] - _english_share(page)) <= _SHARE_ERROR)
        else:
            passed[kind].append((tag["score"] or 0) >= _CUT)
    table = Table(
        "Pages",
        f"The share whose best language scores {_CUT} or more. For mixed pages, the share on which"
        f" the score of English is within {_SHARE_ERROR} of its share of the characters.",
        {"pages": "{:,.0f}", "passed": "{:.1%}"},
    )
    for kind, passes in sorted(passed.items()):
        table.add(kind, len(passes), fmean(passes))
    return table


def _lengths(sbfc: Sbfc) -> Table:
    lines = europarl()[2].read_text().split("\n")
    random.Random(1).shuffle(lines)
    text = "\n".join(lines)
    table = Table(
        "One kind of text at three lengths",
        "Europarl's English. The score of the label that is best at the greatest length, and the"
        " largest difference between two lengths in any label's score.",
        dict.fromkeys([*_LENGTHS, "largest difference"], "{:.3f}"),
    )
    for name in _SHORT_SETS:
        tags = _tags(sbfc, _model(sbfc, name), [text[:length] for length in _LENGTHS.values()])
        scores = {label: [tag["scores"][label] for tag in tags] for label in tags[0]["scores"]}
        spread = max(max(three) - min(three) for three in scores.values())
        table.add(name, *scores[tags[-1]["label"]], spread)
    return table


def _scripts(sbfc: Sbfc, model: Path) -> Table:
    sentences: dict[str, list[str]] = defaultdict(list)
    for label, text in records(labelled(LANGUAGE_SET, "test")):
        sentences[label.decode().removeprefix("__label__")].append(text.decode())
    chance = random.Random(1)

    def page(other: str) -> str:
        seven = [*chance.sample(sentences["eng"], 6), chance.choice(sentences[other])]
        return " ".join(chance.sample(seven, 7))

    table = Table(
        "Six English sentences and one other",
        "1,000 random pages of test sentences.",
        {"labelled English": "{:.1%}"},
    )
    for other in ("tha", "khm", "jpn"):
        tags = _tags(sbfc, model, [page(other) for _ in range(1000)])
        table.add(other, fmean(tag["label"] == "eng" for tag in tags))
    return table


def _huge_texts() -> Iterator[tuple[str, bytes]]:
    chinese = b"".join(text for _, text in records(labelled("thucnews_titles", "train")))
    english = b" ".join(text for _, text in records(labelled("imdb", "train")))
    kinds = {"signs": b"!", "one token": b"abcdefg", "Chinese": chinese, "English": english}
    for name, text in kinds.items():
        repeated = text * (_HUGE_BYTES // len(text) + 1)
        yield name, repeated[:_HUGE_BYTES].decode(errors="ignore").encode()


def _memory(sbfc: Sbfc) -> Table:
    table = Table(
        "One record of 60 MB",
        "Peak memory in MB, with mr's model and `--chars 4`. Training is on mr and the record.",
        dict.fromkeys(["predict", "tag", "train"], "{:.0f}"),
    )
    training, flags = labelled("mr", "train"), ("--chars", "4")
    model = cached("pages/mr-chars.sbfc", lambda out: sbfc.train_on(training, out, *flags))
    for name, text in _huge_texts():
        record = cached_bytes(f"pages/{name}.txt", [b"__label__huge ", text, b"\n"].__iter__)
        commands: list[list[str | Path]] = [
            [*sbfc.command("predict", 2), model, record],
            [*sbfc.command("tag", 2), "-m", model, record],
            [*sbfc.train_command(), *flags, training, record, "-o", sbfc.scratch_model()],
        ]
        table.add(name, *(peak_bytes(*command) / MB for command in commands))
        record.unlink()
    return table


def tables(_: Options) -> Iterator[Table]:
    """Every model has the default options."""
    sbfc = Sbfc()
    languages = _model(sbfc, LANGUAGE_SET)
    yield _kinds(sbfc, languages)
    yield _scripts(sbfc, languages)
    yield _lengths(sbfc)
    yield _memory(sbfc)
