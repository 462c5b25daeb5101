"""Vectors from any ONNX sentence model, named by its hub name or its folder."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from streamssl.arrays import Array, unit_rows
from streamssl.messages import RefusedError

MAX_TOKENS = 128
BATCH_TOKENS = 1024
CONTEXT_CHARACTERS = 200  # on each side of a mention

# Full precision comes first: with 8-bit models a text's vector depends on the rest of its batch.
_MODEL_FILES = (
    "onnx/model.onnx",
    "model.onnx",
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
)
_POOLING_FILE = "1_Pooling/config.json"


class OnnxModel:
    def __init__(self, name: str) -> None:
        try:
            import onnxruntime
        except ImportError:
            raise RefusedError(
                f"the encoder {name!r} needs the extra `onnx`: pip install 'streamssl[onnx]'"
            ) from None

        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = _download(name)
        model = _model_file(folder)
        if model is None or not (folder / "tokenizer.json").is_file():
            raise RefusedError(f"the encoder {name!r} needs a model.onnx and a tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(model, options)
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        except Exception as error:  # neither library has a narrower class
            raise RefusedError(f"the encoder {name!r} does not load: {error}") from error
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs = [one.name for one in self._session.get_inputs()]
        pooling = folder / _POOLING_FILE
        self._first_token = pooling.is_file() and bool(
            json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        )
        self.dimensions = self._run([self._tokenizer.encode("a").ids]).shape[-1]

    def encode(
        self, texts: Sequence[str], spans: Sequence[tuple[int, int] | None] | None = None
    ) -> Array:
        """Return each text's unit vector or, where it has a span, that span's in its context."""
        texts, spans = list(texts), list(spans or [None] * len(texts))
        for row, span in enumerate(spans):
            if span:
                texts[row], spans[row] = self._window(texts[row], *span)
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(texts)]
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for batch in _batches([len(ids) for ids in tokens]):
            for row, states in zip(batch, self._run([tokens[i] for i in batch]), strict=True):
                if span := spans[row]:
                    pooled = self._tokens_of(texts[row], span, len(tokens[row]))
                else:
                    pooled = slice(1 if self._first_token else len(tokens[row]))
                vectors[row] = states[pooled].sum(0)
        return unit_rows(vectors)

    def _run(self, batch: list[list[int]]) -> Array:
        """Return the last layer's states: (texts, tokens, dimensions)."""
        ids = np.zeros((len(batch), max(1, *map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {name: feed[name] for name in self._inputs}
        states: Array = self._session.run(None, inputs)[0]
        return states if states.ndim == 3 else states[:, None]  # some models pool by themselves

    def _window(self, text: str, start: int, end: int) -> tuple[str, tuple[int, int]]:
        """Cut the text around a span, so that the span is among the tokens that the model reads."""
        before = text[max(0, start - CONTEXT_CHARACTERS) : start]
        while len(self._tokenizer.encode(before)) > MAX_TOKENS // 2:
            before = before[len(before) // 4 + 1 :]
        window = before + text[start : end + CONTEXT_CHARACTERS]
        return window, (len(before), len(before) + end - start)

    def _tokens_of(self, text: str, span: tuple[int, int], length: int) -> slice:
        """The tokenizer gives no offsets, so compare with the tokens of two prefixes."""
        start, end = span
        whole = self._tokenizer.encode(text).ids
        before, through = (
            self._tokenizer.encode(part.rstrip()).ids for part in (text[:start], text[:end])
        )
        first = min(_shared_length(whole, before), length - 1)
        return slice(first, max(_shared_length(whole, through), first + 1))


def _shared_length(a: list[int], b: list[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(b))


def _batches(lengths: list[int]) -> list[list[int]]:
    """Group texts of like length, so that little work goes into padding."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[row] > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(row)
    return batches


def _model_file(folder: Path) -> Path | None:
    return next((folder / file for file in _MODEL_FILES if (folder / file).is_file()), None)


def _download(name: str) -> Path:
    """Return the model's folder in the hub's cache, asking the hub only if it is not yet there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    try:
        if "/" not in name:
            raise ValueError("it is not wordllama, words, a folder, or a hub name (OWNER/MODEL)")
        cached = try_to_load_from_cache(name, "tokenizer.json")
        if isinstance(cached, str) and _model_file(Path(cached).parent):
            return Path(cached).parent
        folder = Path(hf_hub_download(name, "tokenizer.json")).parent
        with suppress(EntryNotFoundError):
            hf_hub_download(name, _POOLING_FILE)
        for file in _MODEL_FILES:
            with suppress(EntryNotFoundError):
                hf_hub_download(name, file)
                break
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise RefusedError(f"cannot get the encoder {name!r}: {cause}") from error
    return folder
