import shutil
from pathlib import Path

import numpy as np
import pytest

from streamssl import Labeler
from streamssl.features.onnx import OnnxModel
from streamssl.messages import RefusedError
from tests.servers import UnavailableError

MINILM = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def model():
    try:
        return OnnxModel(MINILM)
    except RefusedError as error:
        raise UnavailableError(str(error)) from error


def test_a_vector_does_not_depend_on_its_batch(model):
    texts = ["a long page " * 500, "comet", "", "a camp in the hills", "комета 彗星 ☄"] * 5
    alone = np.vstack([model.encode([text]) for text in texts[:5]])
    np.testing.assert_allclose(model.encode(texts), np.tile(alone, (5, 1)), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("preamble", ["", "Nothing to do with it. " * 100, "彗星" * 200 + " "])
def test_a_span_gets_its_meaning_in_context(model, preamble):
    texts = [
        "We fished from the muddy bank of the river",
        "The bank raised its mortgage rates",
        preamble + "Reeds grow on the bank of the stream",
    ]
    spans = [(text.index("bank"), text.index("bank") + 4) for text in texts]
    river, money, stream = model.encode(texts, spans)
    reeds = model.encode(texts[2:], [(len(preamble), len(preamble) + 5)])[0]
    assert stream @ river > stream @ money
    assert stream @ river > reeds @ river


def test_labelling_with_a_model_in_a_folder(model, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    cached = Path(try_to_load_from_cache(MINILM, "tokenizer.json"))
    shutil.copy(cached, tmp_path)
    (tmp_path / "model.onnx").symlink_to(cached.parent / "onnx" / "model.onnx")
    labeler = Labeler(encoder=str(tmp_path), neighbours=1)
    labeler.add(
        [
            {"id": 1, "text": "a bright asteroid", "label": "astronomy"},
            {"id": 2, "text": "cheap flights", "label": "travel"},
            {"id": 3, "text": "the comet's orbit"},
            {"id": 4, "text": "booking airline tickets"},
        ]
    )
    assert [labeler.get(id).label for id in (3, 4)] == ["astronomy", "travel"]


def test_a_folder_without_a_working_model(tmp_path):
    with pytest.raises(RefusedError, match=r"needs a model\.onnx and a tokenizer\.json"):
        OnnxModel(str(tmp_path))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(RefusedError, match="does not load"):
        OnnxModel(str(tmp_path))
