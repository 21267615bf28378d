"""WET, tables and JSON, as the programs that write and read them have them."""

import io
import json
import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.warcwriter import WARCWriter

Sbfc = Callable[..., str]

TEXTS = ["goal", 'a "late" goal, too\n\tand soup', "", "C:\\dir\\, 雨", "1\tsoup\n2\tbread", '"']


def assert_tagged_as_warcio_reads(sbfc: Sbfc, path: Path) -> None:
    with path.open("rb") as file:
        expected = [
            {
                "text": record.content_stream().read().decode(),
                "id": record.rec_headers["WARC-Record-ID"],
                "url": record.rec_headers["WARC-Target-URI"],
                "date": record.rec_headers["WARC-Date"],
            }
            for record in ArchiveIterator(file)
            if record.rec_type == "conversion"
        ]
    sbfc("tag", "-m", "topic.sbfc", str(path), "-o", "out.jsonl")
    found = [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()]
    assert all(record.pop("topic") for record in found)
    assert expected
    assert found == expected


@pytest.mark.parametrize("is_gzipped", [False, True])
def test_wet_records_are_those_that_warcio_reads(sbfc: Sbfc, is_gzipped: bool) -> None:
    with Path("pages").open("wb") as file:
        writer = WARCWriter(file, gzip=is_gzipped)
        writer.write_record(writer.create_warcinfo_record("pages", {"software": "none"}))
        for number, text in enumerate([*TEXTS, "\r\n\r\nWARC/1.0\r\n"] * 50):
            url, payload = f"http://site.example/a b/{number}", io.BytesIO(text.encode())
            writer.write_record(writer.create_warc_record(url, "conversion", payload))
    assert_tagged_as_warcio_reads(sbfc, Path("pages"))


def test_a_published_wet_file(sbfc: Sbfc) -> None:
    path = Path(os.environ.get("SBFC_DATA", ""), "as-published/whirlwind.warc.wet.gz")
    if not path.exists():
        pytest.skip("SBFC_DATA has no WET file")
    assert_tagged_as_warcio_reads(sbfc, path)


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize("style", [{}, {"doublequote": False, "escapechar": "\\", "quoting": 1}])
def test_pandas_reads_back_its_own_table(sbfc: Sbfc, delimiter: str, style: dict) -> None:
    frame = pd.DataFrame({"note": [text[::-1] for text in TEXTS], "text": TEXTS})
    frame.to_csv("in.csv", sep=delimiter, index=False, **style)
    sbfc("tag", "-m", "topic.sbfc", "in.csv", "-o", "out.csv")
    tagged = pd.read_csv("out.csv", sep=delimiter, keep_default_na=False, **style)
    assert tagged[["note", "text"]].equals(frame)

    frame.to_json("in.json", orient="records", indent=2)
    assert list(tagged["topic_label"]) == sbfc("predict", "topic.sbfc", "in.json").splitlines()
