"""`hf://` and `https://` against a mock on loopback, and the cache against the hub's own client."""

import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benches"))
from suite import loopback

TOKEN = "hf_loopback"
FIXTURES = Path(__file__).parents[2] / "fixtures"
RESOLVE = re.compile(r"/(.+?)/resolve/[^/]+/(.+)")
TREE = re.compile(r"/api/(?:models/)?(.+?)/tree/[^/]+/?(.*)")


@pytest.fixture
def hub(sbfc):
    """Repositories by name, each a mapping of paths to contents, which a second server sends."""
    repositories, downloads = {}, []

    def etag(contents):
        return hashlib.sha256(contents).hexdigest()

    class Base(loopback.Handler):
        def reply(self, status, headers=(), body=b""):
            self.send_response(status)
            for name, value in (dict(headers) | {"content-length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

    class Files(Base):
        def do_GET(self):
            assert "authorization" not in self.headers
            url = urlsplit(self.path)
            known = (contents for files in repositories.values() for contents in files.values())
            contents = next(contents for contents in known if f"/{etag(contents)}" == url.path)
            downloads.append(contents)
            tag = {"etag": f'"{etag(contents)}"'}
            if "range" not in self.headers or url.query == "whole":
                return self.reply(200, tag, contents)
            start, last = map(int, self.headers["range"].removeprefix("bytes=").split("-"))
            part = contents[start : last + 1]
            span = f"bytes {start}-{start + len(part) - 1}/{len(contents)}"
            return self.reply(206, tag | {"content-range": span}, part)

    class Hub(Base):
        def do_GET(self):
            url = urlsplit(self.path)
            listing = TREE.fullmatch(url.path)
            found = listing or RESOLVE.fullmatch(url.path)
            if not found:
                return self.reply(200, {"content-type": "text/html"}, b"<html>Sign in</html>")
            name, path = map(unquote, found.groups())
            if name not in repositories:
                return self.reply(401, {"x-error-code": "RepoNotFound"})
            if "gated" in name and self.headers["authorization"] != f"Bearer {TOKEN}":
                return self.reply(401, {"x-error-code": "GatedRepo"})
            files = repositories[name]
            below = [file for file in files if file.startswith(f"{path}/") or not path]
            if listing and below:
                at = int(parse_qs(url.query).get("cursor", [0])[0])
                page = [{"type": "file", "path": f, "size": len(files[f])} for f in below[at:][:2]]
                link = f'<http://{self.headers["host"]}{url.path}?cursor={at + 2}>; rel="next"'
                return self.reply(
                    200, {"link": link} if below[at + 2 :] else {}, json.dumps(page).encode()
                )
            if listing or path not in files:
                return self.reply(404, {"x-error-code": "EntryNotFound"})
            facts = {
                "x-repo-commit": etag(b"".join(files.values()))[:40],
                "x-linked-etag": f'"{etag(files[path])}"',
                "x-linked-size": len(files[path]),
                "location": f"http://localhost:{files_port}/{etag(files[path])}?{url.query}",
            }
            return self.reply(302, facts)

        do_HEAD = do_GET

    with loopback.serving(Files) as files_port, loopback.serving(Hub) as port:
        address = f"http://{loopback.HOST}:{port}"
        environment = loopback.environment(port) | {
            "HF_ENDPOINT": address,
            "HF_HOME": str(Path("hf").resolve()),
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

        def run(line, code=0, **settings):
            command = [os.environ["SBFC_BIN"], *line.split()]
            done = subprocess.run(
                command, env=environment | settings, capture_output=True, text=True, check=False
            )
            assert done.returncode == code, done.stderr
            return done.stderr if code else done.stdout

        def client(name, file, **settings):
            script = f"import huggingface_hub as h; print(h.hf_hub_download({name!r}, {file!r}))"
            found = subprocess.check_output(
                [sys.executable, "-c", script], env=environment | settings
            )
            return Path(found.decode().strip()).read_bytes()

        yield SimpleNamespace(
            repositories=repositories, downloads=downloads, address=address, run=run, client=client
        )


def test_a_model_is_downloaded_once_for_both_clients(hub):
    model, expected = Path("topic.sbfc").read_bytes(), hub.run("predict topic.sbfc topic.txt")
    hub.repositories |= {"a/ours": {"v1/m.sbfc": model}, "a/theirs": {"m.sbfc": model}}
    for settings in ({}, {}, {"HF_HUB_OFFLINE": "1"}):
        assert hub.run("predict hf://a/ours/v1/m.sbfc topic.txt", **settings) == expected
    assert hub.client("a/ours", "v1/m.sbfc", HF_HUB_OFFLINE="1") == model
    assert hub.downloads == [model]

    hub.client("a/theirs", "m.sbfc")
    assert hub.run("predict hf://a/theirs/m.sbfc topic.txt") == expected
    assert hub.downloads == [model, model]

    hub.run("train topic.txt -o nb.sbfc --method nb")
    hub.repositories["a/ours"]["v1/m.sbfc"] = Path("nb.sbfc").read_bytes()
    assert hub.run("inspect hf://a/ours/v1/m.sbfc") == hub.run("inspect nb.sbfc")


def test_a_fasttext_model_is_imported_once(hub):
    source = FIXTURES / "fasttext/topics.bin"
    hub.repositories["a/b"] = {"model.bin": source.read_bytes()}
    expected = hub.run(f"predict {source} topic.txt --scores")
    assert hub.run("predict hf://a/b/model.bin topic.txt --scores") == expected
    (imported,) = Path("hf/hub/models--a--b/sbfc").iterdir()
    made = imported.stat().st_mtime_ns
    assert hub.run("predict hf://a/b/model.bin topic.txt --scores") == expected
    assert imported.stat().st_mtime_ns == made

    imported.write_bytes(b"damaged")
    assert hub.run("predict hf://a/b/model.bin topic.txt --scores") == expected
    assert imported.read_bytes().startswith(b"\x89SBFC")


def test_a_data_set_is_listed_and_streamed(hub):
    shards = {f"data/{n}.txt": f"{word}\n".encode() for n, word in enumerate(["goal", "soup"] * 3)}
    hub.repositories["datasets/a/b"] = shards | {
        "README.md": b"notes",
        "data-more/0.txt": b"team\n",
    }
    assert hub.run("predict topic.sbfc hf://datasets/a/b/data").split() == ["sport", "food"] * 3
    assert hub.run("predict topic.sbfc hf://datasets/a/b@main/data/1.txt") == "food\n"
    summary = json.loads(hub.run("tag -m topic.sbfc hf://datasets/a/b -o out --json"))
    assert (summary["records"], summary["ignored_files"]) == (7, ["hf://datasets/a/b/README.md"])
    assert not Path("hf").exists()


def test_a_server_without_ranges_is_read_in_one_go(hub):
    hub.repositories["a/b"] = {"a.txt": b"goal\nsoup\n" * 300_000}
    url = f"{hub.address}/a/b/resolve/main/a.txt"
    for query in ("", "?whole"):
        assert hub.run(f"predict topic.sbfc {url}{query}") == "sport\nfood\n" * 300_000


def test_refusals_name_their_cause(hub):
    model = {"m.sbfc": Path("topic.sbfc").read_bytes()}
    hub.repositories |= {"a/b": model, "a/gated": model, "datasets/a/gated": {"a.txt": b"goal\n"}}
    for arguments, cause in [
        ("-m hf://a/b/absent.bin topic.txt", "absent.bin: no such file"),
        ("-m hf://a/absent/m.sbfc topic.txt", "no such repository"),
        ("-m hf://a/gated/m.sbfc topic.txt", "gated"),
        ("-m hf://a/b topic.txt", "Add the name of a file"),
        ("-m topic.sbfc hf://datasets/a/gated", "set HF_TOKEN"),
        ("-m topic.sbfc hf://datasets/a/gated/a.txt", "set HF_TOKEN"),
        (f"-m topic.sbfc {hub.address}/blob/a.txt", "a web page"),
    ]:
        said = hub.run(f"tag {arguments} -o out", code=1, HF_TOKEN="hf_wrong")
        assert cause in said
        assert "hf_wrong" not in said
    assert "only be read" in hub.run("train topic.txt -o hf://a/b/m.sbfc", code=1)
    assert "not in the cache" in hub.run("inspect hf://a/b/m.sbfc", code=1, HF_HUB_OFFLINE="1")
    assert not Path("out").exists()

    Path("hf").mkdir(exist_ok=True)
    Path("hf/token").write_text(f"{TOKEN}\n")
    assert hub.run("predict hf://a/gated/m.sbfc hf://datasets/a/gated") == "sport\n"
