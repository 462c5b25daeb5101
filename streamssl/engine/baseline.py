"""What the same labels give without the graph: logistic regression on the engine's features."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from streamssl.features.encoding import encode, has_content, load_encoder
from streamssl.messages import Document


class Baseline:
    def __init__(self, documents: Sequence[Document], encoder: str) -> None:
        self._ids = [document.id for document in documents]
        self._rows = {one.id: row for row, one in enumerate(filter(has_content, documents))}
        described = [document for document in documents if document.id in self._rows]
        self._features = _features(described, encoder) if described else None

    def guess(self, labels: Mapping[str, str]) -> dict[str, str]:
        """Learn from `labels` and guess every document's class; "" where it has no content."""
        guesses = dict.fromkeys(self._ids, "")
        taught = {self._rows[id]: name for id, name in labels.items() if id in self._rows}
        if self._features is None or len(set(taught.values())) < 2:
            return guesses
        examples = self._features[list(taught)]
        seen = np.unique(examples.indices) if examples.nnz else [0]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "few per class"
            model = LogisticRegression(C=10, class_weight="balanced", max_iter=300)
            model.fit(examples[:, seen], list(taught.values()))
        names = model.predict(self._features[:, seen]).tolist()
        return guesses | dict(zip(self._rows, names, strict=True))


def _features(documents: Sequence[Document], encoder: str) -> Any:
    """Each document's unit vector, beside its TF-IDF row."""
    vectors, words = encode(documents, None if documents[0].vector else load_encoder(encoder))
    terms, columns = np.unique(words.terms, return_inverse=True)
    shape = len(documents), max(len(terms), 1)
    counts = sparse.csr_matrix((words.counts, columns, words.bounds), shape)
    parts = [TfidfTransformer(sublinear_tf=True).fit_transform(counts)]
    if vectors.shape[1]:
        parts.append(sparse.csr_matrix(normalize(vectors)))
    return sparse.hstack(parts, format="csr")
