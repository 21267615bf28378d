"""Pickling, forking, threads and Ctrl-C."""

import contextlib
import copy
import multiprocessing
import os
import pickle
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import sbfc


def test_models_and_counts_pickle(corpus, model):
    counts = sbfc.count(corpus.texts, corpus.labels)
    for thing in (model, counts):
        assert pickle.loads(pickle.dumps(thing)).to_bytes() == thing.to_bytes()
        assert copy.deepcopy(thing).labels == thing.labels


@pytest.mark.parametrize("seed", range(3))
def test_counts_add_up_to_the_same_model(corpus, model, tmp_path, seed):
    chance, shares = random.Random(seed), [([], []) for _ in range(2 + seed)]
    for text, label in zip(corpus.texts, corpus.labels, strict=True):
        texts, labels = chance.choice(shares[1:])
        texts.append(text)
        labels.append(label)
    parts = [sbfc.count(*share) for share in shares]
    assert sum(parts).records == len(corpus.texts)
    (parts[0] + parts[1]).save(tmp_path / "first.counts")
    mixed = [tmp_path / "first.counts", *parts[2:]]
    for data in (sum(parts), mixed, [sbfc.Counts.load(mixed[0]), *mixed[1:]]):
        assert sbfc.train(data).to_bytes() == model.to_bytes()


def test_counts_of_other_features_do_not_add():
    with pytest.raises(sbfc.Error, match="cannot be added"):
        sbfc.count(["a"], ["x"]) + sbfc.count(["a"], ["x"], ngrams=1)


def test_everything_works_in_a_forked_child(corpus, model, tmp_path):
    counts = sbfc.count(corpus.texts, corpus.labels)
    counts.save(tmp_path / "counts")

    def everything():
        doubled = pickle.loads(pickle.dumps(counts + counts))
        trained = sbfc.train([doubled, tmp_path / "counts", corpus.path], threads=2)
        return trained.to_bytes(), model.predict(corpus.texts, threads=2), model.predict("rain")

    # The parent goes first, so that any threads that it leaves behind are missing in the child.
    expected, forking = everything(), multiprocessing.get_context("fork")
    results = forking.Queue()
    child = forking.Process(target=lambda: results.put(everything()), daemon=True)
    child.start()
    assert results.get(timeout=120) == expected


def test_threads_share_a_model(corpus, model):
    expected = model.predict(corpus.texts)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, corpus.texts)) == expected
        assert list(pool.map(model.predict, [corpus.texts] * 8)) == [expected] * 8


@pytest.mark.parametrize("call", ["predict", "evaluate", "train", "tag"])
def test_ctrl_c_ends_a_call_on_an_endless_stream(model, tmp_path, call):
    """The stream comes from a Python thread, which can only run if the call lets go of the lock."""
    pipe = tmp_path / "pipe.txt"
    os.mkfifo(pipe)

    def produce():
        lines = b"__label__sport a late goal\n" * 10_000
        with contextlib.suppress(BrokenPipeError), pipe.open("wb", buffering=0) as stream:
            stream.write(lines * 20)
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                stream.write(lines)

    calls = {
        "predict": model.predict,
        "evaluate": model.evaluate,
        "train": sbfc.train,
        "tag": lambda path: sbfc.tag(model, path, tmp_path / "tagged.txt"),
    }
    # A test run that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    producer = threading.Thread(target=produce, daemon=True)
    producer.start()
    with pytest.raises(KeyboardInterrupt):
        calls[call](pipe)
    producer.join(timeout=120)
    assert not producer.is_alive(), "the work went on in the background"
    assert not (tmp_path / "tagged.txt").exists()
