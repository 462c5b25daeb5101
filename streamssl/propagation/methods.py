"""What each method puts into (L + G) X = B, where L = D − W and G = leak·D + diag(anchors)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamssl.arrays import Array
from streamssl.settings import Settings

CLAMP = 1e7  # an anchor this many times its other pulls holds a node at its label


class Pull(NamedTuple):
    """B = label·Y + prior·P, for a node's given label Y and its producer's prior P."""

    anchor: Array
    label: Array
    prior: Array


@dataclass(frozen=True)
class Method:
    name: str
    leak: float

    @classmethod
    def of(cls, settings: Settings) -> "Method":
        spreads = settings.method in ("auto", "consistency")
        return cls(settings.method, (1 - settings.alpha) / settings.alpha if spreads else 0.0)

    @property
    def tolerance(self) -> float:
        """Of the local sweeps. Under `auto`, the linear models steady what sweeps leave undone."""
        return 0.01 if self.name == "auto" else 0.002

    @property
    def clamps(self) -> bool:
        """Clamped scores are averages of labels. Others add up, so each class's total is evened."""
        return not self.leak

    def diagonal(self, degrees: Array) -> Array:
        """D + leak·D, where a node with no edge leaks as if it had one."""
        return degrees + self.leak * np.where(degrees > 0, degrees, 1)

    def class_masses(self, from_labels: Array, from_priors: float, present: Array) -> Array:
        """What each class's scores are divided by, so that having more labels is no advantage.

        The columns of L sum to zero, so a class's total score is its total source over the leak.
        Priors count alike for every class: their producer has already weighed the classes.
        """
        masses = 1.0 if self.clamps else from_labels + from_priors / max(present.sum(), 1)
        return np.where(present, masses, np.inf)

    def pull(self, degrees: Array, labelled: Array, guessed: Array) -> Pull:
        degrees = np.where(degrees > 0, degrees, 1)
        if self.clamps:  # Zhu et al. 2003, with a prior as one more neighbour
            label = CLAMP * degrees * labelled
            return Pull(label + guessed, label, 1.0 * guessed)
        none = np.zeros(len(degrees))
        if self.name == "consistency":  # Zhou et al. 2004, in X = F / √D
            strength = self.leak * np.sqrt(degrees)
            return Pull(none, strength * labelled, strength * guessed)
        # Every label weighs the same, however well connected its document is.
        return Pull(none, 1.0 * labelled, self.leak * degrees * guessed)
