"""Error against the number of labels, after Zhou et al. (2004): USPS digits and rec.* posts."""

from functools import partial
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from benchmarks.lecture.common import Graph, compare, draw_labels, load, print_table, save

COUNTS = (4, 8, 16, 32, 64, 100)
DRAWS = range(20)


def supervised(model, records, features, labelled):
    rows = {record["id"]: row for row, record in enumerate(records)}
    model.fit(features[[rows[r["id"]] for r in labelled]], [r["truth"] for r in labelled])
    return dict(zip(rows, model.predict(features), strict=True))


def curves(records, features, svm, **settings):
    methods = {
        "Consistency": Graph(records, method="consistency", **settings).guess,
        "Harmonic": Graph(records, method="harmonic", **settings).guess,
        "1-NN": partial(supervised, KNeighborsClassifier(1), records, features),
        "SVM": partial(supervised, svm, records, features),
        "Defaults": Graph(records).guess,
    }
    draws = {count: [draw_labels(records, count, draw) for draw in DRAWS] for count in COUNTS}
    return compare(methods, draws, records)


def digits():
    records = [r | {"truth": str(r["truth"])} for r in load("usps") if 1 <= int(r["truth"]) <= 4]
    pixels = np.array([record["vector"] for record in records])
    return curves(records, pixels, OneVsRestClassifier(SVC(C=100)), metric="euclidean")


def posts():
    records = [record for record in load("20ng") if record["truth"].startswith("rec.")]
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2)
    return curves(
        records,
        words.fit_transform(r["text"] for r in records),
        LinearSVC(class_weight="balanced"),
        encoder="words",
    )


def main():
    figure = Figure(figsize=(10, 3.8))
    experiments = {"USPS digits 1 to 4": digits, "The four rec.* newsgroups": posts}
    for axes, (title, experiment) in zip(figure.subplots(1, 2), experiments.items(), strict=True):
        results = experiment()
        print(f"\n{title}: accuracy")
        print_table("Labels", results)
        for name, scores in results.items():
            axes.plot(COUNTS, [100 - fmean(scores[count]) for count in COUNTS], "o-", label=name)
        axes.set(title=title, xlabel="Labels", ylabel="Error (%)", xscale="log", ylim=0)
        axes.set_xticks(COUNTS, map(str, COUNTS))
        axes.minorticks_off()
        axes.legend(frameon=False)
    save(figure, "error-curves")


if __name__ == "__main__":
    main()
