"""Pang and Lee (2004): a review's polarity, judged from its subjective sentences alone."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.naive_bayes import MultinomialNB

from benchmarks.lecture.common import load
from examples.opinion_detection import opinions, train_detector

PROXIMITIES = (0.0, 0.1, 0.2, 0.4, 0.7, 1.0)


def fold_accuracies(words, truth, folds):
    """Naive Bayes on word presence: its accuracy on each fold, after learning from the others."""
    return 100 * cross_val_score(MultinomialNB(), words, truth, groups=folds, cv=LeaveOneGroupOut())


def presence(reviews):
    texts = (" ".join(review) for review in reviews)
    return CountVectorizer(binary=True, token_pattern=r"\S+").fit_transform(texts)


def main():
    sentences, records = load("subjectivity"), load("polarity")
    detector = train_detector([r["text"] for r in sentences], [r["truth"] for r in sentences])
    reviews = [record["text"].splitlines() for record in records]
    truth, folds = (np.array([record[name] for record in records]) for name in ("truth", "fold"))

    def report(name, kept):
        words = presence(kept)
        share = sum(map(len, kept)) / sum(map(len, reviews))
        scores = fold_accuracies(words, truth, folds)
        print(f"| {name} | {share:.0%} | {scores.mean():.1f} |", flush=True)
        return words, scores

    print("| Text | Sentences kept | Accuracy |\n|---|---|---|")
    report("Full reviews", reviews)
    extracts = [report(f"Extracts, c = {c}", opinions(reviews, detector, c)) for c in PROXIMITIES]

    # The best row above has seen the test folds. Here each fold's c is chosen on the other nine.
    chosen = []
    for fold in range(10):
        rest = folds != fold
        inner = [fold_accuracies(w[rest], truth[rest], folds[rest]).mean() for w, _ in extracts]
        chosen.append(extracts[np.argmax(inner)][1][fold])
    print(f"| Extracts, c chosen on the training folds | | {np.mean(chosen):.1f} |")


if __name__ == "__main__":
    main()
