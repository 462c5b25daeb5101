"""Hides most of a collection's labels and measures how well they are recovered."""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, pstdev

from msgspec import Struct, structs
from sklearn.metrics import precision_recall_fscore_support

from streamssl.engine.baseline import Baseline
from streamssl.engine.engine import Engine
from streamssl.messages import Document, Label, Message, RefusedError
from streamssl.settings import Settings

CONFUSIONS_SHOWN = 5


class Score(Struct):
    """Means over the draws. A document left with no label counts as wrong."""

    accuracy: float
    accuracy_deviation: float
    macro_f1: float


class Point(Struct):
    per_class: int
    labels: int
    streamssl: Score
    supervised: Score


class ClassScore(Struct):
    name: str
    documents: int
    precision: float
    recall: float
    f1: float


class Confusion(Struct):
    truth: str
    guess: str | None
    share: float  # of the true class


class Report(Struct):
    collection: str
    documents: int
    labelled: int
    draws: int
    result: Point
    classes: list[ClassScore]
    confusions: list[Confusion]
    curve: list[Point]


class Trial(Struct):
    """The hidden labels of one draw, beside both kinds of guess. No label is the empty string."""

    labels: int
    truth: list[str]
    guesses: list[str]
    supervised: list[str]


class Evaluation:
    """One collection. Its labels are set aside on arrival, so that the engine never sees them."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self._settings = settings
        self._unlabelled = Engine(settings)
        self._documents: dict[str, Document] = {}
        self._overrides: dict[str, str | None] = {}

    def add(self, messages: Sequence[Message]) -> list[tuple[int, str]]:
        """Take a batch, and return the places and causes of what was refused."""
        places = [place for place, one in enumerate(messages) if not isinstance(one, Label)]
        refused = self._unlabelled.apply([_without_label(messages[i]) for i in places]).refused
        causes = {places[index]: cause for index, cause in refused}
        for place, message in enumerate(messages):
            if place not in causes:
                self._note(message)
        return list(causes.items())

    def prepare(self) -> None:
        """End the input. Raises RefusedError if it holds too little to measure."""
        self._truth = self._true_classes()
        sizes = Counter(self._truth.values())
        if len(sizes) < 2 or max(sizes.values()) < 2:
            raise RefusedError(
                f"collection {self.name} has {len(self._truth)} labels in {len(sizes)} classes, "
                "and evaluate needs two classes and labels to hide. "
                "If they are under another name, give --field label=NAME."
            )
        self._snapshot = self._unlabelled.snapshot()
        labelled = [self._documents[id] for id in self._truth]
        self._baseline = Baseline(labelled, self._settings.encoder)

    def trial(self, per_class: int, draw: int) -> Trial:
        shown = reveal(self._truth, per_class, draw)
        engine = Engine.restore(
            {name: array.copy() for name, array in self._snapshot.items()}, self._settings
        )
        labels = [Label(id=id, collection=self.name, label=name) for id, name in shown.items()]
        for _, cause in engine.apply(labels).refused:
            raise RefusedError(cause)
        engine.settle()
        guesses = {result.id: result.label for result in engine.collections[self.name].results()}
        supervised = self._baseline.guess(shown)
        hidden = [id for id in self._truth if id not in shown]
        return Trial(
            labels=len(shown),
            truth=[self._truth[id] for id in hidden],
            guesses=[guesses[id] or "" for id in hidden],
            supervised=[supervised[id] for id in hidden],
        )

    def budgets(self, wanted: Sequence[int]) -> list[int]:
        """Those of the wanted labels per class that the largest class can give."""
        most = max(Counter(self._truth.values()).values()) // 2
        return sorted({min(per_class, most) for per_class in wanted})

    def report(self, trials: dict[int, list[Trial]], per_class: int) -> Report:
        """Sum up each budget's trials, with the details for `per_class`."""
        curve = {budget: _point(budget, draws) for budget, draws in trials.items()}
        truth = [name for trial in trials[per_class] for name in trial.truth]
        guesses = [name for trial in trials[per_class] for name in trial.guesses]
        sizes, hidden = Counter(self._truth.values()), Counter(truth)
        errors = Counter(pair for pair in zip(truth, guesses, strict=True) if pair[0] != pair[1])
        return Report(
            collection=self.name,
            documents=len(self._documents),
            labelled=len(self._truth),
            draws=len(trials[per_class]),
            result=curve[per_class],
            classes=[
                ClassScore(name, sizes[name], *scores)
                for name, scores in _class_scores(truth, guesses).items()
            ],
            confusions=[
                Confusion(true, guess or None, count / hidden[true])
                for (true, guess), count in errors.most_common(CONFUSIONS_SHOWN)
            ],
            curve=list(curve.values()),
        )

    def _note(self, message: Message) -> None:
        if isinstance(message, Label):
            self._overrides[message.id] = message.label
        elif isinstance(message, Document):
            earlier = self._documents.get(message.id, message)
            label = message.label or earlier.label
            self._documents[message.id] = structs.replace(message, label=label)
        else:
            self._documents.pop(message.id, None)

    def _true_classes(self) -> dict[str, str]:
        truth, spellings = {}, dict[str, str]()
        for id, document in self._documents.items():
            by_url = self._overrides.get(document.url or id, document.label)
            if label := self._overrides.get(id, by_url):
                truth[id] = spellings.setdefault(label.casefold(), label)
        return truth


def reveal(truth: dict[str, str], per_class: int, draw: int) -> dict[str, str]:
    """Draw `per_class` labels of each class: at least one, and otherwise at most half of it."""
    members: dict[str, list[str]] = {}
    for id in random.Random(draw).sample(list(truth), len(truth)):
        members.setdefault(truth[id], []).append(id)
    return {
        id: name
        for name, ids in members.items()
        for id in ids[: max(1, min(per_class, len(ids) // 2))]
    }


def _without_label(message: Message) -> Message:
    return structs.replace(message, label=None) if isinstance(message, Document) else message


def _point(per_class: int, trials: list[Trial]) -> Point:
    return Point(
        per_class,
        trials[0].labels,
        streamssl=_score([(trial.truth, trial.guesses) for trial in trials]),
        supervised=_score([(trial.truth, trial.supervised) for trial in trials]),
    )


def _score(draws: list[tuple[list[str], list[str]]]) -> Score:
    accuracies = [fmean(map(str.__eq__, truth, guesses)) for truth, guesses in draws]
    f1s = [fmean(f1 for *_, f1 in _class_scores(*draw).values()) for draw in draws]
    return Score(fmean(accuracies), pstdev(accuracies), fmean(f1s))


def _class_scores(truth: list[str], guesses: list[str]) -> dict[str, list[float]]:
    """Each true class's precision, recall and F1."""
    names = sorted(set(truth))
    *columns, _ = precision_recall_fscore_support(truth, guesses, labels=names, zero_division=0)
    return {name: [float(column[row]) for column in columns] for row, name in enumerate(names)}
