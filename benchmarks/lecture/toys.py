"""The two text examples and the two moons. They need no data folder."""

from statistics import fmean

from sklearn.datasets import make_moons

from benchmarks.lecture.common import save
from streamssl import Labeler
from streamssl.messages import Label

GIVEN = {"bright asteroid": "astronomy", "yellowstone denali": "travel"}
EASY = ["asteroid comet", "camp yellowstone"]
HARD = ["zodiac", "airport bike"]
BRIDGES = [
    "bright comet",
    "bright comet",
    "comet zodiac",
    "bike yellowstone",
    "bike yellowstone denali",
]
SIGMA = 0.1
COLOURS = {"upper": "tab:blue", "lower": "tab:orange", None: "lightgrey"}


def label_texts(texts, **settings):
    labeler = Labeler(**settings)
    labeler.add({"id": text, "text": text, "label": label} for text, label in GIVEN.items())
    labeler.add({"id": number, "text": text} for number, text in enumerate(texts))
    labeler.solve()
    return {text: labeler.get(number).label for number, text in enumerate(texts)}


def moons(seed, size=400):
    """Return the points, their moons, and the messages: one point of each moon has its label."""
    points, truth = make_moons(size, noise=0.06, random_state=seed)
    truth = [("upper", "lower")[moon] for moon in truth]
    messages = [{"id": number, "vector": point} for number, point in enumerate(points)]
    for moon in ("upper", "lower"):
        messages[truth.index(moon)]["label"] = moon
    return points, truth, messages


def moons_accuracy(seed, **settings):
    _, truth, messages = moons(seed)
    labeler = Labeler(metric="euclidean", **settings)
    labeler.add(messages)
    labeler.solve()
    results = zip(labeler.results(), truth, strict=True)
    return 100 * fmean(result.label == moon for result, moon in results)


def draw_spreading():
    """Show the engine's own local sweeps, after two labels arrive in a graph that has none."""
    from matplotlib.figure import Figure

    points, _, messages = moons(0, size=4000)
    seeds = [message for message in messages if "label" in message]
    labeler = Labeler(method="consistency", metric="euclidean", sigma=SIGMA)
    labeler.add(message | {"label": None} for message in messages)
    labeler.solve()
    collection = labeler.collection()
    labeler.engine.apply([Label(id=str(seed["id"]), label=seed["label"]) for seed in seeds])

    figure, sweeps = Figure(figsize=(12, 2.3)), 1
    for axes, until in zip(figure.subplots(1, 4), (1, 4, 12, None), strict=True):
        if until is None:
            labeler.solve()
        while until and sweeps < until:
            labeler.engine.sweep()
            sweeps += 1
        axes.scatter(*points.T, s=3, c=[COLOURS[one.label] for one in collection.results()])
        axes.scatter(*points[[seed["id"] for seed in seeds]].T, marker="*", s=120, c="black")
        axes.set_title(f"Local sweep {until}" if until else "Global solve")
        axes.axis("off")
    save(figure, "two-moons")


def main():
    for method in ("consistency", "harmonic", "mincut", "auto"):
        print(method)
        for name, texts in [("easy", EASY), ("hard, alone", HARD), ("hard", HARD + BRIDGES)]:
            labels = label_texts(texts, method=method, encoder="words")
            print(f"  {name}:", {text: labels[text] for text in texts[:2]})
        for sigma in ("tuned", SIGMA, "local"):
            right = [moons_accuracy(seed, method=method, sigma=sigma) for seed in range(10, 30)]
            print(f"  two moons, sigma {sigma}: mean {fmean(right):.1f}%, worst {min(right):.1f}%")
    draw_spreading()


if __name__ == "__main__":
    main()
