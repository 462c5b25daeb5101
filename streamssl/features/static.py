"""The default encoder: the mean of WordLlama's token vectors."""

from collections.abc import Sequence
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from tokenizers.piece_normalizers import Metaspace
from tokenizers.pre_tokenizers import Split

from streamssl.arrays import Array, compiled
from streamssl.intrinsics import prefetch
from streamssl.threads import helpers, in_parts


class StaticEncoder:
    """Reads the weights from WordLlama's wheel, whose own loader may go to the network."""

    dimensions = 256
    leading = 64  # it was trained so that its first dimensions stand on their own

    def __init__(self) -> None:
        locate = distribution("wordllama").locate_file
        vocabulary = locate("wordllama/tokenizers/l2_supercat_tokenizer_config.json")
        weights = locate("wordllama/weights/l2_supercat_256.safetensors")
        widened = helpers.submit(load_file(str(weights))["embedding.weight"].astype, np.float32)
        tokenizer = Tokenizer.from_file(str(vocabulary))
        # No token spans two words, so it can go word by word, from its cache.
        tokenizer.normalizer, tokenizer.pre_tokenizer = None, Split("▁", "merged_with_next")
        tokenizer.piece_normalizer = Metaspace(whitespace_match="any_unicode")
        self._tokenizer = tokenizer.compile()
        self._weights = widened.result()

    def encode(self, texts: Sequence[str]) -> Array:
        encoded = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        tokens = [np.from_dlpack(one.ids_dlpack) for one in encoded]
        bounds = np.cumsum([0, *map(len, tokens)])
        sums, joined = np.zeros((len(texts), self.dimensions), np.float32), np.concatenate(tokens)
        in_parts(
            lambda rows: _sum_tokens(self._weights, joined, bounds[rows.start :], sums[rows]),
            len(texts),
        )
        return sums


@compiled
def _sum_tokens(weights: Array, tokens: Array, bounds: Array, sums: Array) -> None:
    for text in range(len(sums)):
        for at in range(bounds[text], bounds[text + 1]):
            for offset in range(0, weights.strides[0], 64):
                prefetch(weights, tokens[min(at + 4, len(tokens) - 1)], offset)
            token = tokens[at]
            for axis in range(weights.shape[1]):
                sums[text, axis] += weights[token, axis]
