"""The default encoder: the mean of WordLlama's token vectors."""

from collections.abc import Sequence
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from streamssl.arrays import Array, compiled


class StaticEncoder:
    """Reads the weights from WordLlama's wheel, whose own loader may go to the network."""

    dimensions = 256
    leading = 64  # it was trained so that its first dimensions stand on their own

    def __init__(self) -> None:
        locate = distribution("wordllama").locate_file
        tokenizer = locate("wordllama/tokenizers/l2_supercat_tokenizer_config.json")
        weights = locate("wordllama/weights/l2_supercat_256.safetensors")
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._weights = load_file(str(weights))["embedding.weight"].astype(np.float32)

    def encode(self, texts: Sequence[str]) -> Array:
        encoded = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        tokens = [np.from_dlpack(one.ids_dlpack) for one in encoded]
        ends = np.cumsum([len(ids) for ids in tokens])
        return _sum_tokens(self._weights, np.concatenate(tokens), ends)


@compiled
def _sum_tokens(weights: Array, tokens: Array, ends: Array) -> Array:
    sums = np.zeros((len(ends), weights.shape[1]), np.float32)
    start = 0
    for text, end in enumerate(ends):
        for at in range(start, end):
            token = tokens[at]
            for axis in range(weights.shape[1]):
                sums[text, axis] += weights[token, axis]
        start = end
    return sums
