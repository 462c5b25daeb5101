"""Chooses the encoder, and what of a document it reads."""

import unicodedata
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_hexdigest

from streamssl.arrays import Array
from streamssl.features.mentions import Mention, mention_vectors
from streamssl.features.onnx import OnnxModel
from streamssl.features.static import StaticEncoder
from streamssl.features.words import Bags, bags_of_words, spellings
from streamssl.messages import Document
from streamssl.threads import alongside

MAX_CHARACTERS = 4000  # a page's topic is clear by then, and the rest only costs time

Encoder = StaticEncoder | OnnxModel


class Features(NamedTuple):
    vectors: Array  # with no columns for a bag of words
    words: Bags


@cache
def load_encoder(name: str) -> Encoder | None:
    """Return the named encoder, or None for `words`, which has no vectors."""
    if name == "words":
        return None
    return StaticEncoder() if name == "wordllama" else OnnxModel(name)


def has_content(document: Document) -> bool:
    return bool(document.vector or document.text.strip() or document.title.strip())


def encode(documents: Sequence[Document], encoder: Encoder | None) -> Features:
    """Describe documents that all have content. Without an encoder, their own vectors count."""
    passages = [_passage(document) for document in documents]
    wordings = [
        " ".join(map(_as_word, Mention(document).terms())) if document.target else passage
        for document, passage in zip(documents, passages, strict=True)
    ]
    jobs = partial(_vectors, documents, passages, encoder), partial(bags_of_words, wordings)
    return Features(*alongside(len(documents), *jobs))


def term_spellings(document: Document) -> dict[int, str]:
    """Return what each of a document's terms stands for."""
    if not document.target:
        return spellings(_passage(document))
    features = Mention(document).terms()
    return {term: feature for feature in features for term in spellings(_as_word(feature))}


def _passage(document: Document) -> str:
    text = f"{document.title} {document.text}" if document.title else document.text
    return unicodedata.normalize("NFKC", text.strip()[: 2 * MAX_CHARACTERS])[:MAX_CHARACTERS]


def _as_word(feature: str) -> str:
    """A mention's feature holds punctuation, at which it must not be split."""
    return feature if feature.isalnum() else xxh32_hexdigest(feature.encode())


def _vectors(documents: Sequence[Document], passages: list[str], encoder: Encoder | None) -> Array:
    if encoder is None:
        values = np.frombuffer(b"".join(document.vector for document in documents), "<f4")
        return values.reshape(len(documents), len(documents[0].vector) // 4)
    if isinstance(encoder, OnnxModel):
        texts = [d.text if d.target else text for d, text in zip(documents, passages, strict=True)]
        return encoder.encode(texts, [document.target for document in documents])
    vectors = encoder.encode(passages)
    if rows := [row for row, document in enumerate(documents) if document.target]:
        vectors[rows] = mention_vectors([Mention(documents[row]) for row in rows], encoder.encode)
    return vectors
