"""Cost and memory as collections grow: `python -m benchmarks.scale million|classes|collections`."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import tasks
from streamssl import Labeler, Settings
from streamssl.engine import Engine
from streamssl.messages import Document
from streamssl.storage.snapshots import Origin, read_snapshot, write_snapshot


def stream(name, count, collections=1):
    messages, truth = tasks.load(name)
    known, texts = tasks.labelled(truth, "sample", 0), [message["text"] for message in messages]
    del messages
    posts = tasks.stretched(texts, truth, count or len(texts))
    yield None  # the data is loaded: memory is counted from here
    for i, (text, label) in enumerate(posts):
        given = i in known if collections == 1 else i < 12 * collections
        yield Document(
            id=str(i), text=text, label=label if given else None, collection=f"c{i % collections}"
        )


def run(name, count=0, collections=1, marks=()):
    documents, labeler, process = stream(name, count, collections), Labeler(), psutil.Process()
    labeler.add({"id": i, "text": f"warm up {i}", "label": i % 2} for i in range(1500))
    labeler.solve()
    labeler = Labeler()
    next(documents)
    before, seconds, done = process.memory_info().rss, 0.0, 0

    def report():
        held = process.memory_info().rss - before
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before
        print(
            f"{done:9,} documents: {1e6 * seconds / done:.0f} µs each;"
            f" {held / done / 1000:.2f} KB each, {peak / done / 1000:.2f} at the peak",
            flush=True,
        )

    while batch := [one for _, one in zip(range(1000), documents, strict=False)]:
        started = time.perf_counter()
        labeler.apply(batch)
        done += len(batch)
        if done in marks:
            labeler.solve()
        labeler.publish()
        seconds += time.perf_counter() - started
        if done in marks:
            report()
    if not marks:
        started = time.perf_counter()
        labeler.solve()
        seconds += time.perf_counter() - started
        report()
    return labeler


def million():
    engine = run("reddit", 1_000_000, marks=(100_000, 1_000_000)).engine
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "snapshot.npz"
        write_snapshot(path, Origin("benchmark", 1, None), engine.snapshot())
        del engine
        started = time.perf_counter()
        engine = Engine.restore(read_snapshot(path)[1], Settings())
        engine.apply([Document(id="new", text="one more post", collection="c0")])
        seconds = time.perf_counter() - started
        print(
            f"{path.stat().st_size / 1e9:.1f} GB of snapshot read and in use after {seconds:.0f} s"
        )


if __name__ == "__main__":
    {
        "million": million,
        "classes": lambda: run("clinc150"),
        "collections": lambda: run("reddit", collections=1000),
    }[sys.argv[1]]()
