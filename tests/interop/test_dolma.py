"""dolma's mixer, data types and naming rule accept `sbfc tag --sidecar=dolma`."""

import gzip
import json
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import msgspec
import pytest
import zstandard

Sbfc = Callable[..., str]

DOCUMENTS = [
    {"id": "plain", "text": "the team scored a goal", "source": "web"},
    {"id": "wide", "text": "soup, café 🍞\nand bread", "source": "web"},
    {"id": 'quoted "é"', "text": "a match", "source": "news"},
    {"id": "empty", "text": "", "source": "news"},
]
# Enough for a compressed sidecar to have more than one frame.
COPIES = 5_000
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".jsonl.gz": gzip.compress,
    ".jsonl.zst": zstandard.compress,
    ".jsonl": bytes,
}


@pytest.fixture(scope="module")
def dolma() -> Iterator[ModuleType]:
    """The package, with only the parts that need no network."""
    # Its `__init__` would import every tagger and their dependencies, so it is not run.
    spec = find_spec("dolma")
    assert spec, "install requirements.txt"
    sys.modules["dolma"] = package = module_from_spec(spec)
    with pytest.MonkeyPatch.context() as environment:
        # The mixer makes an S3 client, though it has no use for one with local files.
        for name, value in {
            "EC2_METADATA_DISABLED": "true",
            "ACCESS_KEY_ID": "unused",
            "SECRET_ACCESS_KEY": "unused",
            "REGION": "us-east-1",
            "ENDPOINT_URL": "http://127.0.0.1:9",
        }.items():
            environment.setenv(f"AWS_{name}", value)
        # Importing `utils` would fetch a sentence splitter.
        with patch("nltk.download"):
            for part in ("dolma", "core.data_types", "core.utils"):
                import_module(f"dolma.{part}")
        yield package


def tag(
    sbfc: Sbfc,
    *flags: str,
    suffix: str = ".jsonl",
    experiment: str = "run",
    documents: list[dict[str, str]] = DOCUMENTS,
) -> Path:
    """Write the documents in dolma's layout, tag them, and return the sidecar."""
    shard = Path("documents/part", f"0{suffix}")
    shard.parent.mkdir(parents=True)
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    shard.write_bytes(COMPRESSORS[suffix](lines.encode()))
    output = Path("attributes", experiment)
    sbfc("tag", "documents", "-o", str(output), "--sidecar=dolma", *flags)
    return output / shard.relative_to("documents")


def mix(dolma: ModuleType, **steps: object) -> list[dict[str, str]]:
    """The documents that the mixer makes of those that `tag` wrote."""
    here = Path.cwd()
    stream = {
        "name": "sport",
        "documents": [f"{here}/documents/part/*"],
        "attributes": ["run"],
        "output": {"path": f"{here}/mixed", "max_size_in_bytes": 1 << 30},
        "compression": {"input": None, "output": "gz"},
        **steps,
    }
    work = {"input": f"{here}/work/input", "output": f"{here}/work/output"}
    config = {"streams": [stream], "work_dir": work, "processes": 1, "shuffle": False}
    dolma.dolma.mixer_entrypoint(json.dumps(config))
    (mixed,) = (path for path in Path("mixed").rglob("*") if path.is_file())
    return [json.loads(line) for line in gzip.decompress(mixed.read_bytes()).splitlines()]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize(
    ("syntax", "rule"),
    [
        ("jq", ".attributes.run__topic__sport[0][2] > 0.6"),
        ("jsonpath", "$.attributes[?(@.run__topic__sport[0][2] > 0.6)]"),
    ],
    ids=["jq", "jsonpath"],
)
def test_mixer_filters_by_score(
    sbfc: Sbfc, dolma: ModuleType, suffix: str, syntax: str, rule: str
) -> None:
    tag(sbfc, "-m", "topic.sbfc", suffix=suffix, documents=DOCUMENTS * COPIES)
    mixed = mix(dolma, filter={"include": [rule], "exclude": [], "syntax": syntax})
    assert [document["id"] for document in mixed] == ["plain", 'quoted "é"'] * COPIES


@pytest.mark.parametrize("syntax", ["jq", "jsonpath"])
@pytest.mark.parametrize(
    ("unit", "text", "left"),
    [
        (
            "line",
            "🍞🧀 soup\r\n👩‍👩‍👧 goal 𝄞\r\n\r\né\u0301 bread\nteam",
            "🍞🧀 soup\r\n\r\n\r\né\u0301 bread\n",
        ),
        (
            "paragraph",
            "🥅 goal\r\nmatch 🍞\r\n \r\nsoup 🥣\r\n\r\nteam\n",
            "\r\n \r\nsoup 🥣\r\n\r\n\n",
        ),
    ],
    ids=["line", "paragraph"],
)
def test_mixer_removes_the_marked_spans(
    sbfc: Sbfc, dolma: ModuleType, syntax: str, unit: str, text: str, left: str
) -> None:
    # With this many labels, a row lists only the likely ones.
    others = "".join(f"__label__other{n} word{n}\n" * 20 for n in range(20))
    Path("many.txt").write_text(Path("topic.txt").read_text() + others)
    sbfc("train", "many.txt", "-o", "many.sbfc")
    texts = [text, "word3 word3", "zzz\n🍞"]
    documents = [{"id": str(n), "text": text, "source": "web"} for n, text in enumerate(texts)]
    tag(sbfc, "-m", "topic=many.sbfc", "--spans", unit, documents=documents)

    span = f"{'$' if syntax == 'jsonpath' else ''}.attributes.run__topic__sport"
    replacement = {"span": span, "min_score": 0.4, "replacement": "", "syntax": syntax}
    mixed = mix(dolma, span_replacement=[replacement])
    assert [document["text"] for document in mixed] == [left, *texts[1:]]


def test_rows_have_dolmas_type(sbfc: Sbfc, dolma: ModuleType) -> None:
    decoder = msgspec.json.Decoder(dolma.core.data_types.OutputSpec)
    rows = decoder.decode_lines(tag(sbfc, "-m", "topic.sbfc").read_bytes())
    for row, document in zip(rows, DOCUMENTS, strict=True):
        assert (row.id, row.source) == (document["id"], document["source"])
        assert set(row.attributes) == {"run__topic__food", "run__topic__sport"}
        for ((start, end, score),) in row.attributes.values():
            assert (start, end) == (0, len(document["text"]))
            assert 0 <= score == round(score, 5) <= 1


def test_names_follow_dolmas_rule(sbfc: Sbfc, dolma: ModuleType) -> None:
    labels = ["en-GB", "two words", "café", "a__b", "_x", "中文", "🍞!?", "5 stars"]
    examples = (json.dumps({"text": f"word{n}", "label": label}) for n, label in enumerate(labels))
    Path("odd.jsonl").write_text("\n".join(examples))
    sbfc("train", "odd.jsonl", "-o", "my-model.sbfc")
    sidecar = tag(sbfc, "-m", "my-model.sbfc", experiment="run-1.b")

    name = dolma.core.utils.make_variable_name
    with pytest.raises(ValueError, match="Invalid variable name"):
        name("5 stars")
    accepted = [*labels[:-1], "label_5 stars"]
    expected = {f"{name('run-1.b')}__{name('my-model')}__{name(label)}" for label in accepted}
    for line in sidecar.read_bytes().splitlines():
        assert set(json.loads(line)["attributes"]) == expected
