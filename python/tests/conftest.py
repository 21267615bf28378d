"""A corpus made up from a seed, a model of it, and the command to compare with."""

import contextlib
import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import sbfc

TOPICS = {
    "sport": "goal match team referee league striker keeper cup",
    "food": "soup bread cheese butter oven crème garlic rice",
    "weather": "rain wind snow frost cloud thunder 雨 sunshine",
}
COMMON = ["the", "a", "of", "and", "was", "today", "Very", "not", "!", "it's"]


def made_up(records, seed):
    """Texts of many lengths, with newlines and misleading words, and their labels."""
    chance = random.Random(seed)
    labels = chance.choices(list(TOPICS), [3, 2, 1], k=records)

    def word(label):
        topic = chance.choice([label, label, label, chance.choice(list(TOPICS))])
        own = chance.choice(TOPICS[topic].split())
        return chance.choice([own, own, chance.choice(COMMON), f"w{chance.randrange(500)}"])

    def text(label):
        return "".join(word(label) + chance.choice("     \n") for _ in range(chance.randint(3, 40)))

    return [text(label) for label in labels], labels


def write_jsonl(path, texts, labels=None):
    rows = [{"id": str(row), "text": text} for row, text in enumerate(texts)]
    for row, label in zip(rows, labels or (), strict=False):
        row["label"] = label
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    texts, labels = made_up(900, seed=1)
    path = write_jsonl(tmp_path_factory.mktemp("corpus") / "train.jsonl", texts, labels)
    return SimpleNamespace(texts=texts, labels=labels, path=path)


@pytest.fixture(scope="session")
def model(corpus):
    return sbfc.train(corpus.texts, corpus.labels)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "topic.sbfc"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def installed_command():
    return Path(sys.executable).with_name("sbfc")


@pytest.fixture(scope="session")
def command(installed_command):
    """Runs the binary that SBFC_BIN names, or else the wheel's command, and returns its stdout."""
    binary = os.environ.get("SBFC_BIN", installed_command)
    return lambda *words: subprocess.check_output([binary, *words, "--quiet"], encoding="utf-8")


@contextlib.contextmanager
def _connect_server(home, settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = "spark.connect.grpc.binding"
    settings = settings | {f"{binding}.address": "127.0.0.1", f"{binding}.port": port}
    words = [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    command = [home / "bin/spark-submit", *words, "--class", main, "spark-internal"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            # The client waits for the port to open.
            yield port
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A master and two workers on loopback, each with an executor process of its own.

    With SBFC_SPARK_CONNECT set, they are behind a Spark Connect server in another process.
    SBFC_SPARK_MASTER can name a lighter cluster, such as `local[2,2]`.
    """
    import pyspark
    from pyspark.sql import SparkSession

    home = Path(pyspark.__file__).parent
    scratch = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=str(home),
        SPARK_SCALA_VERSION="2.12" if pyspark.__version__.startswith("3.") else "2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    # These runs are too short for the optimising compiler to pay.
    java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.master": os.environ.get("SBFC_SPARK_MASTER", "local-cluster[2,1,1024]"),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.extraJavaOptions": java,
        "spark.executor.extraJavaOptions": java,
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
        "spark.sql.warehouse.dir": str(scratch),
    }
    with contextlib.ExitStack() as stack:
        builder = SparkSession.builder.config(map=settings)
        if "SBFC_SPARK_CONNECT" in os.environ:
            port = stack.enter_context(_connect_server(home, settings))
            builder = SparkSession.builder.remote(f"sc://127.0.0.1:{port}")
        session = builder.getOrCreate()
        stack.callback(session.stop)
        yield session
