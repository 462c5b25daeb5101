"""Keep the sentences of a review that give an opinion, after Pang and Lee (2004).

Naive Bayes judges each sentence alone. Neighbouring sentences tend to be of one kind, so they are
linked, and the minimum cut finds the labelling that best agrees with both.

To adapt it, put your own sentences in EXAMPLES and your own texts in REVIEW, or give any other
classifier's probabilities as `prior`. Run it with `python examples/opinion_detection.py`.
"""

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline

from streamssl import Labeler
from streamssl.settings import Settings

# Made up for this example. Real use needs a few thousand.
EXAMPLES = {
    "a wonderful and moving film": "subjective",
    "the acting is superb": "subjective",
    "i found the script dull and far too long": "subjective",
    "i loved every minute": "subjective",
    "a detective returns to her home town": "objective",
    "she learns that her brother is missing": "objective",
    "the police search the harbour": "objective",
    "two friends travel to the coast": "objective",
}
REVIEW = [
    "a nurse returns to the town where her brother lives",
    "she learns that the police want him",
    "the acting is wonderful and the script is moving",
    "the harbour glows",
    "i loved this superb film",
]


def train_detector(sentences: list[str], kinds: list[str]) -> Pipeline:
    words = CountVectorizer(binary=True, token_pattern=r"\S+")
    return make_pipeline(words, MultinomialNB()).fit(sentences, kinds)


def opinions(reviews: list[list[str]], detector: Pipeline, proximity: float) -> list[list[str]]:
    """Return each review's subjective sentences. `proximity` is the cost of parting neighbours."""
    priors = iter(detector.predict_proba([line for review in reviews for line in review]))
    labeler = Labeler(Settings(method="mincut", neighbours=0, link_weight=proximity))
    labeler.add(
        {
            "id": f"{r}:{s}",
            "prior": dict(zip(detector.classes_, next(priors), strict=True)),
            "links": [f"{r}:{s - 1}"] if s else [],
        }
        for r, review in enumerate(reviews)
        for s in range(len(review))
    )
    labeler.solve()
    kept = {result.id for result in labeler.results() if result.label == "subjective"}
    return [
        [sentence for s, sentence in enumerate(review) if f"{r}:{s}" in kept]
        for r, review in enumerate(reviews)
    ]


if __name__ == "__main__":
    detector = train_detector(list(EXAMPLES), list(EXAMPLES.values()))
    for name, proximity in [("Each sentence alone", 0.0), ("With its neighbours", 0.5)]:
        print(f"{name}:", *opinions([REVIEW], detector, proximity)[0], sep="\n  ")
