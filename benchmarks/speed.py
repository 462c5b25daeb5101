# /// script
# # WordLlama's own loader needs an older tokenizers than streamssl, so peers run apart.
# dependencies = [
#     "annoy", "graphlearning", "hnswlib", "huggingface-hub", "onnxruntime", "scikit-learn",
#     "selectolax", "tokenizers<1", "wordllama",
# ]
# ///
"""Time `streamssl label`, as a whole process, beside one batch fit by each peer on the same posts.

The peers embed with WordLlama and fit once; their imports and file reading are not timed.
"index" is no labeller: it only embeds the posts, inserts them into hnswlib and queries them.
Exits 0 where streamssl is --ratio times as fast as the fastest peer, and as accurate as any.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import graphlearning
import hnswlib
import numpy as np
import scorecard
import tasks
import wordllama
from sklearn.semi_supervised import LabelSpreading


def spreading(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    model = LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.95, max_iter=100, n_jobs=-1)
    return model.fit(x, y).transduction_


def poisson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    neighbours = graphlearning.weightmatrix.knnsearch(x, 11, method="annoy")
    weights = graphlearning.weightmatrix.knn(
        None, 10, knn_data=(neighbours[0], neighbours[1] + 1e-6)
    )
    known = np.flatnonzero(y >= 0)
    return graphlearning.ssl.poisson(weights).fit_predict(known, y[known])


def index(x: np.ndarray, y: np.ndarray) -> None:
    hnsw = hnswlib.Index("ip", x.shape[1])
    hnsw.init_index(len(x), M=16, ef_construction=64)
    hnsw.set_ef(48)
    for batch in np.array_split(x, len(x) // 1000):
        hnsw.add_items(batch)
        hnsw.knn_query(batch, 13)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="reddit")
    parser.add_argument("--ratio", type=float, default=2.0)
    options = parser.parse_args()
    messages, truth = tasks.load(options.set)
    known = tasks.labelled(truth, "sample", 0)
    classes, y = np.unique(truth, return_inverse=True)
    y[[i not in known for i in range(len(y))]] = -1
    static = wordllama.WordLlama.load(
        cache_dir=Path(wordllama.__file__).parent, disable_download=True
    )

    def peer(fit: Callable[[np.ndarray, np.ndarray], np.ndarray | None]) -> list[str | None]:
        texts = [message["text"][:4000] for message in messages]
        order = np.argsort([len(text) for text in texts])  # like lengths together: less padding
        guess = fit(static.embed([texts[i] for i in order], norm=True)[np.argsort(order)], y)
        return [None] * len(y) if guess is None else list(classes[guess])

    def ours() -> list[str | None]:
        stream = [m | {"label": truth[i]} if i in known else m for i, m in enumerate(messages)]
        labels = {result["id"]: result["label"] for result in scorecard.label(stream)}
        return [labels.get(message["id"]) for message in messages]

    runs = {fit.__name__: lambda fit=fit: peer(fit) for fit in (index, spreading, poisson)}
    seconds, accuracy = {}, {}
    for name, run in (runs | {"streamssl": ours}).items():
        start = time.perf_counter()
        guesses = run()
        seconds[name] = time.perf_counter() - start
        accuracy[name] = tasks.score(truth, guesses, known)[0]
        print(f"{name:10} {len(y) / seconds[name]:8.0f} posts/s {accuracy[name]:6.1f}%", flush=True)
    ratio = min(seconds["spreading"], seconds["poisson"]) / seconds["streamssl"]
    lead = accuracy["streamssl"] - max(accuracy["spreading"], accuracy["poisson"])
    print(f"{ratio:.2f}x the fastest peer, accuracy {lead:+.1f}")
    return 0 if ratio >= options.ratio and lead >= 0 else 1


if __name__ == "__main__":
    sys.exit(main())
