# /// script
# # WordLlama's own loader needs an older tokenizers than streamssl, so peers run apart.
# dependencies = [
#     "annoy", "graphlearning", "hnswlib", "huggingface-hub", "onnxruntime", "scikit-learn",
#     "selectolax", "tokenizers<1", "wordllama",
# ]
# ///
"""Score what a user would pick instead of streamssl: `peers.py OUT.json [SET ...]`.

Each peer sees the whole set at once, with exact neighbours. Features: TF-IDF, WordLlama's static
embeddings, all-MiniLM-L6-v2 (int8, 128 tokens). Classifiers: logistic regression, scikit-learn's
LabelSpreading (alpha 0.95) and GraphLearning's Poisson learning, the last two with links or not.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import graphlearning
import numpy as np
import onnxruntime
import scipy.sparse as sp
import tasks
import wordllama
from huggingface_hub import hf_hub_download
from selectolax.lexbor import LexborHTMLParser
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading
from tokenizers import Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"

# On a disconnected graph Poisson learning never converges, and would go on for 100,000 iterations.
graphlearning.utils.conjgrad = partial(graphlearning.utils.conjgrad, max_iter=500)


def plain_texts(messages: list[tasks.Record]) -> list[str]:
    texts = (
        m["text"] if "text" in m else LexborHTMLParser(m["html"]).text(separator=" ", strip=True)
        for m in messages
    )
    return [text[:4000] or "empty" for text in texts]


def minilm(name: str, texts: list[str]) -> np.ndarray:
    cache = Path(tempfile.gettempdir()) / f"peers-{name}-minilm.npy"
    if cache.exists():
        return np.load(cache)
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding()
    model = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model_quantized.onnx"))
    vectors = np.zeros((len(texts), 384), np.float32)
    for rows in np.array_split(np.argsort([len(text) for text in texts]), len(texts) // 16):
        encoded = tokenizer.encode_batch([texts[i] for i in rows])
        ids = np.array([one.ids for one in encoded])
        mask = np.array([one.attention_mask for one in encoded])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        vectors[rows] = (model.run(None, feed)[0] * mask[..., None]).sum(1)
    np.save(cache, vectors)
    return vectors


def features(name: str, messages: list[tasks.Record]) -> Iterator[tuple[str, Any]]:
    if "vector" in messages[0]:
        yield "vector", np.array([message["vector"] for message in messages], np.float32)
        return
    texts = plain_texts(messages)
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english", dtype=np.float32)
    yield "tfidf", tfidf.fit_transform(texts)
    static = wordllama.WordLlama.load(
        cache_dir=Path(wordllama.__file__).parent, disable_download=True
    )
    yield "static", static.embed(texts)
    yield "minilm", minilm(name, texts)


def graphs(x: Any, messages: list[tasks.Record]) -> Iterator[tuple[str, sp.csr_matrix]]:
    cosine, neighbours = NearestNeighbors(n_neighbors=11, metric="cosine").fit(x).kneighbors(x)
    distances = np.sqrt(2 * cosine) + 1e-6
    knn = graphlearning.weightmatrix.knn(None, 10, knn_data=(neighbours, distances))
    yield "", knn
    edges = [
        (i, int(other[1:]))
        for i, message in enumerate(messages)
        for other in [*message.get("links", ()), message.get("reply_to")]
        if other and int(other[1:]) != i
    ]
    if edges:
        weights = np.full(len(edges), 4 * np.median(knn.data))
        links = sp.csr_matrix((weights, tuple(np.transpose(edges))), shape=knn.shape)
        yield "+links", knn + links + links.T


def predictions(
    x: Any, weights: dict[str, sp.csr_matrix], y: np.ndarray, known: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    logistic = LogisticRegression(C=10, class_weight="balanced")
    yield "logistic", logistic.fit(x[known], y[known]).predict(x)
    seeds = np.full(len(y), -1)
    seeds[known] = y[known]
    for suffix, w in weights.items():
        spreading = LabelSpreading(kernel=lambda *_, w=w: w, alpha=0.95, max_iter=100)
        yield f"spreading{suffix}", spreading.fit(np.zeros((len(y), 1)), seeds).transduction_
        yield f"poisson{suffix}", graphlearning.ssl.poisson(w).fit_predict(known, y[known])


def measure(name: str) -> dict[str, dict[str, list[float]]]:
    messages, truth = tasks.load(name)
    classes, y = np.unique(truth, return_inverse=True)
    runs: dict[str, dict[str, list[tuple[float, float]]]] = {b: {} for b in tasks.BUDGETS}
    for feature, raw in features(name, messages):
        x = normalize(raw)
        weights = dict(graphs(x, messages))
        for budget in tasks.BUDGETS:
            for draw in tasks.DRAWS:
                known = tasks.labelled(truth, budget, draw)
                for method, guess in predictions(x, weights, y, np.array(sorted(known))):
                    result = tasks.score(truth, list(classes[guess]), known)
                    runs[budget].setdefault(f"{feature}/{method}", []).append(result)
    return {
        budget: {peer: np.mean(r, axis=0).round(1).tolist() for peer, r in peers.items()}
        for budget, peers in runs.items()
    }


if __name__ == "__main__":
    out = Path(sys.argv[1])
    table = json.loads(out.read_text()) if out.exists() else {}
    for name in sys.argv[2:] or tasks.SETS:
        table[name] = measure(name)
        out.write_text(json.dumps(table) + "\n")
