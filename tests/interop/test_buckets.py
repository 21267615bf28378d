"""Jobs on a real S3 server, which SBFC_MINIO names, through a proxy that adds faults."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import boto3
import botocore.config
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

sys.path.append(str(Path(__file__).parents[2] / "benches"))
from suite import loopback

pytestmark = pytest.mark.skipif("SBFC_MINIO" not in os.environ, reason="SBFC_MINIO is not set")

WORDS = ["goal", "match", "team", "soup", "bread", "cheese"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    with loopback.minio(os.environ["SBFC_MINIO"], folder) as port:
        yield port
    shutil.rmtree(folder)


@pytest.fixture
def s3(server, sbfc):
    """A new bucket, a client of its server, and a way to run commands through the proxy.

    In those commands, `@/` stands for the bucket's URL.
    """
    client = boto3.client(
        "s3",
        endpoint_url=f"http://{loopback.HOST}:{server}",
        aws_access_key_id=loopback.KEY,
        aws_secret_access_key=loopback.SECRET,
        region_name="us-east-1",
        config=botocore.config.Config(signature_version="s3v4"),
    )
    bucket, faults = f"test-{time.time_ns()}", loopback.Faults()
    client.create_bucket(Bucket=bucket)

    def put(files):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda k: client.put_object(Bucket=bucket, Key=k, Body=files[k]), files))

    def keys(prefix):
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [found["Key"] for page in pages for found in page.get("Contents", [])]

    def tree(prefix):
        return {
            key.removeprefix(prefix): client.get_object(Bucket=bucket, Key=key)["Body"].read()
            for key in keys(prefix)
            if "/.sbfc/" not in key
        }

    with loopback.proxy(server, faults) as port:

        def start(line, **settings):
            arguments = line.replace("@/", f"s3://{bucket}/")
            return subprocess.Popen(
                [os.environ["SBFC_BIN"], *arguments.split()],
                env=loopback.environment(port) | settings,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

        def run(line, code=0, **settings):
            process = start(line, **settings)
            out, said = process.communicate()
            assert process.returncode == code, said
            return said if code else out

        yield SimpleNamespace(
            client=client, bucket=bucket, faults=faults,
            put=put, keys=keys, tree=tree, start=start, run=run,
        )  # fmt: skip


def texts(seed, count, words=12):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=words)) for _ in range(count)]


def jsonl(lines):
    return "".join(json.dumps({"text": text}) + "\n" for text in lines).encode()


def parquet(columns, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def wet(lines):
    def record(number, text):
        head = (
            f"WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://example.com/{number}\r\n"
            f"WARC-Date: 2024-01-01T00:00:00Z\r\nWARC-Record-ID: <urn:uuid:{number}>\r\n"
            f"Content-Type: text/plain\r\nContent-Length: {len(text)}\r\n\r\n"
        )
        return gzip.compress(f"{head}{text}\r\n\r\n".encode(), mtime=0)

    return b"".join(record(*each) for each in enumerate(lines))


def large(seed):
    """More than two parts of an upload, and four ranges of a download."""
    return jsonl(texts(seed, 2000, words=200)) * 8


def corpus(shards):
    kinds = {
        "jsonl": jsonl,
        "jsonl.zst": lambda lines: zstandard.compress(jsonl(lines)),
        "parquet": lambda lines: parquet({"id": range(len(lines)), "text": lines}),
        "warc.wet.gz": wet,
    }
    files = {"in/large.jsonl": large(0)}
    for number in range(1, shards):
        extension, write = list(kinds.items())[number % len(kinds)]
        files[f"in/{number % 7}/{number}.{extension}"] = write(texts(number, 40))
    return files


def on_disk(sbfc, files, *options):
    """What the same job gives on a disk."""
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(contents)
    shutil.rmtree("out", ignore_errors=True)
    sbfc("tag", "-m", "topic.sbfc", "in", "-o", "out", *options)
    found = (path for path in Path("out").rglob("*") if path.is_file())
    return {str(p.relative_to("out")): p.read_bytes() for p in found if ".sbfc" not in p.parts}


JOB = "tag -m topic.sbfc @/in -q --json -o @/out"


def test_a_job_gives_the_bytes_of_a_disk_through_faults_and_kills(s3, sbfc):
    files = corpus(200)
    s3.put(files)
    expected = on_disk(sbfc, files)
    assert json.loads(s3.run(JOB))["shards_done"] == len(expected) == 200
    assert s3.tree("out/") == expected
    assert json.loads(s3.run(JOB))["shards_skipped"] == 200

    s3.faults.cut = s3.faults.busy = 0.05
    s3.run(f"{JOB}-faults")
    assert s3.tree("out-faults/") == expected

    chance, kills = random.Random(2), 0
    while True:
        writes, goal = [], chance.randrange(1, 150)
        s3.faults.before = lambda request, w=writes: request.command == "GET" or w.append(1)
        job = s3.start(f"{JOB}-killed")
        while job.poll() is None and len(writes) < goal:
            time.sleep(0.002)
        job.kill()
        said = job.communicate()[1]
        if job.returncode >= 0:
            break
        kills += 1
    assert job.returncode == 0, said
    assert kills >= 4
    assert s3.tree("out-killed/") == expected


@pytest.mark.parametrize("option", ["--split", "--keep=topic.sport>=p60", "--sidecar"])
def test_parts_of_a_job_with_options_give_the_bytes_of_a_disk(s3, sbfc, option):
    files = corpus(12)
    s3.put(files)
    s3.faults.cut = s3.faults.busy = 0.05
    for part in range(3):
        s3.run(f"{JOB} {option} --part {part}/3")
    assert s3.tree("out/") == on_disk(sbfc, files, option)


def test_a_long_prefix_is_listed_whole_and_alone(s3):
    lines = {f"in/{number:04}.txt": WORDS[number % 6] + "\n" for number in range(2500)}
    folders = {"in/": "", "in/empty/": "", "in/_SUCCESS": ""}
    s3.put(lines | folders | {"in-other/a.txt": "goal\n", "inner.txt": "goal\n"})
    labels = s3.run("predict topic.sbfc @/in").split()
    assert labels == ["sport" if number % 6 < 3 else "food" for number in range(2500)]


def test_every_command_takes_urls(s3, sbfc):
    s3.put(
        {
            "odd/a b/ü=1%20#.txt": Path("topic.txt").read_bytes(),
            "t.txt": Path("topic.txt").read_bytes(),
        }
    )
    s3.run("count @/t.txt -o @/counts/0.counts")
    s3.run("pack @/t.txt -o @/t.pack")
    for source in ("@/counts", "@/t.pack", "@/t.txt"):
        s3.run(f"train {source} -o @/stored/m.sbfc")
        assert s3.tree("stored/") == {"m.sbfc": Path("topic.sbfc").read_bytes()}
    s3.run("eval @/stored/m.sbfc @/t.txt --report @/made/report.html")
    s3.run("predict @/stored/m.sbfc @/t.txt -o @/made/labels.gz")
    s3.run("tag -m @/stored/m.sbfc @/t.txt -o @/made/t.txt --summary @/made/s.json")
    made = s3.tree("made/")
    assert gzip.decompress(made["labels.gz"]).decode() == sbfc("predict", "topic.sbfc", "topic.txt")
    assert list(json.loads(made["s.json"])["models"]) == ["m"]
    assert made.keys() == {"report.html", "labels.gz", "t.txt", "s.json"}
    assert s3.run("inspect @/stored/m.sbfc") == s3.run("inspect topic.sbfc")
    s3.run("tag -m topic.sbfc @/odd -o @/tagged")
    assert s3.keys("tagged/a") == ["tagged/a b/ü=1%20#.txt"]


def test_parquet_is_fetched_without_its_other_columns(s3):
    chance = random.Random(1)
    noise = [chance.randbytes(5000) for _ in range(4000)]
    s3.put({"a.parquet": parquet({"html": noise, "text": texts(1, 4000)}, row_group_size=1000)})
    for command in ("predict topic.sbfc", "tag -m topic.sbfc --sidecar"):
        s3.faults.sent.clear()
        assert len(s3.run(f"{command} @/a.parquet").splitlines()) == 4000
        assert sum(length for _, length in s3.faults.sent) < 500_000


def test_failures_name_their_cause_and_no_secret_and_leave_nothing(s3):
    s3.put({"in/a.jsonl": jsonl(texts(1, 5))})
    for line, settings, cause in [
        ("tag -m topic.sbfc s3://absent/in -o @/out", {}, "no such bucket"),
        ("tag -m topic.sbfc @/in -o s3://absent/out", {}, "no such bucket"),
        ("train topic.txt -o s3://absent/m.sbfc", {}, "no such bucket"),
        ("predict s3://absent/m.sbfc topic.txt", {}, "no such bucket"),
        ("predict topic.sbfc @/in/b.jsonl", {}, "in/b.jsonl: no such file"),
        ("predict topic.sbfc @/none/", {}, "no such folder"),
        (JOB, {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "denied (403 SignatureDoesNotMatch)"),
        (JOB, {"AWS_ACCESS_KEY_ID": "wrong-key"}, "denied (403 InvalidAccessKeyId)"),
        (JOB, {"AWS_SESSION_TOKEN": "wrong-token"}, "access is denied"),
        (JOB, {"AWS_ALLOW_HTTP": "false"}, "AWS_ALLOW_HTTP=true"),
        ("predict topic.sbfc s3://wrong-key:wrong-secret@absent/a", {}, "in the environment"),
        ("predict topic.sbfc hdfs://absent/a", {}, "sbfc knows the URLs"),
    ]:
        said = s3.run(line, code=1, **settings)
        assert cause in said
        assert not any(secret in said for secret in ("wrong-", loopback.KEY, loopback.SECRET))
    assert s3.keys("") == ["in/a.jsonl"]


def test_a_failed_shard_aborts_its_upload(s3):
    s3.put({"in/a.jsonl": large(1) + b"{broken\n"})
    assert "a.jsonl:16001" in s3.run(JOB, code=1)
    assert "PUT" in dict(s3.faults.sent)
    assert s3.keys("out/") == []
    assert "Uploads" not in s3.client.list_multipart_uploads(Bucket=s3.bucket, Prefix="out/a.jsonl")


def test_an_object_that_is_replaced_while_it_is_read_fails_its_shard(s3):
    s3.put({"in/a.jsonl": large(1)})
    replacements = [large(2)]

    def replace(request):
        if not request.headers.get("range", "bytes=0-").startswith("bytes=0-") and replacements:
            s3.put({"in/a.jsonl": replacements.pop()})

    s3.faults.before = replace
    assert "a.jsonl: the object changed while it was being read" in s3.run(JOB, code=1)
    assert s3.keys("out/") == []
    assert json.loads(s3.run(JOB))["records"] == 16000


def test_a_signed_url_is_read_and_never_shown(s3, sbfc):
    files = {"in/a.jsonl.gz": gzip.compress(jsonl(texts(1, 50)))}
    s3.put(files | {"m.sbfc": Path("topic.sbfc").read_bytes()})
    shard, model, absent = (
        s3.client.generate_presigned_url("get_object", {"Bucket": s3.bucket, "Key": key})
        for key in (*files, "m.sbfc", "absent")
    )
    s3.run(f"tag -m topic={model} {shard} -o signed/ --summary signed/s.json")
    assert Path("signed/a.jsonl.gz").read_bytes() == on_disk(sbfc, files)["a.jsonl.gz"]
    shown = [s3.run(f"tag -m {model} {shard} --sidecar")]
    assert shown[0].startswith('{"id":"a.jsonl.gz/0","m":')
    s3.run(f"eval {model} topic.txt --report signed/r.html")
    shown += [
        s3.run(f"eval {model} {shard}", code=1),
        s3.run(f"predict {shard} {model}", code=1),
        s3.run(f"predict {model} {absent}", code=1),
        s3.run(f"predict {model} {shard}0", code=1),
        s3.run(f"predict {model} {shard} -o {absent}", code=1),
        s3.run(f"inspect {model} {model}", code=2),
        s3.run(f"tag -m {model} {shard} -o {absent} --json", code=1),
    ]
    shown += [p.read_text("latin-1") for p in Path("signed").rglob("*") if p.is_file()]
    assert not [text for text in shown if "X-Amz" in text or loopback.KEY in text]
