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
        environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
        # Importing `utils` would fetch a sentence splitter.
        with patch("nltk.download"):
            for part in ("dolma", "core.data_types", "core.utils"):
                import_module(f"dolma.{part}")
        yield package


def tag(
    sbfc: Sbfc, *flags: str, suffix: str = ".jsonl", experiment: str = "run", copies: int = 1
) -> Path:
    """Write the documents in dolma's layout, tag them, and return the sidecar."""
    shard = Path("documents/part", f"0{suffix}")
    shard.parent.mkdir(parents=True)
    lines = "".join(json.dumps(document) + "\n" for document in DOCUMENTS)
    shard.write_bytes(COMPRESSORS[suffix](lines.encode() * copies))
    output = Path("attributes", experiment)
    sbfc("tag", "documents", "-o", str(output), "--sidecar=dolma", *flags)
    return output / shard.relative_to("documents")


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
    tag(sbfc, "-m", "topic.sbfc", suffix=suffix, copies=COPIES)
    here = Path.cwd()
    stream = {
        "name": "sport",
        "documents": [f"{here}/documents/part/*"],
        "attributes": ["run"],
        "filter": {"include": [rule], "exclude": [], "syntax": syntax},
        "output": {"path": f"{here}/mixed", "max_size_in_bytes": 1 << 30},
        "compression": {"input": None, "output": "gz"},
    }
    work = {"input": f"{here}/work/input", "output": f"{here}/work/output"}
    config = {"streams": [stream], "work_dir": work, "processes": 1, "shuffle": False}
    dolma.dolma.mixer_entrypoint(json.dumps(config))

    (mixed,) = (path for path in Path("mixed").rglob("*") if path.is_file())
    kept = [json.loads(line)["id"] for line in gzip.decompress(mixed.read_bytes()).splitlines()]
    assert kept == ["plain", 'quoted "é"'] * COPIES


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
