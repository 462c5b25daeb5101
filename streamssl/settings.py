"""How a collection is labelled. Each field is also a flag, a variable and a TOML key."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that each collection can have for itself."""

    method: Annotated[
        Literal["auto", "consistency", "harmonic", "mincut"],
        Meta(description="How labels spread. auto adds word and vector models to consistency."),
    ] = "auto"
    encoder: Annotated[
        str,
        Meta(description="wordllama, words (a bag of words), or an ONNX model's name or folder."),
    ] = "wordllama"
    metric: Annotated[
        Literal["cosine", "euclidean", "js"],
        Meta(description="The distance between documents; js is Jensen-Shannon, over words."),
    ] = "cosine"
    neighbours: Annotated[
        int,
        Meta(ge=0, le=100, description="Nearest neighbours of each document; 0 uses links alone."),
    ] = 12
    alpha: Annotated[
        float,
        Meta(gt=0, lt=1, description="The share of a score that comes from the neighbours."),
    ] = 0.99
    sigma: Annotated[
        Annotated[float, Meta(gt=0)] | Literal["local", "tuned"],
        Meta(description="Edge bandwidth: local to each document, a Gaussian's σ, or tuned."),
    ] = "local"
    link_weight: Annotated[
        Annotated[float, Meta(ge=0)] | Literal["auto"],
        Meta(description="The weight of a link or a reply; auto learns it from the data."),
    ] = "auto"
    min_confidence: Annotated[
        float,
        Meta(ge=0, le=1, description="Publish no label below this confidence."),
    ] = 0.0
    solve_interval: Annotated[
        float,
        Meta(gt=0, description="Longest wait, in seconds, from a change to a global solve."),
    ] = 60.0
    retain_days: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="Delete unlabelled documents whose timestamp is older than this."),
    ] = None
    retain_documents: Annotated[
        Annotated[int, Meta(gt=0)] | None,
        Meta(description="Delete the oldest unlabelled documents beyond this many."),
    ] = None
