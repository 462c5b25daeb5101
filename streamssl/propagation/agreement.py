"""Agreement between two lists of classes, corrected for chance."""

import numpy as np

from streamssl.arrays import Array


def kappa(here: Array, there: Array, weights: Array) -> float:
    """0 if they agree as often as by chance, 1 if always."""
    if not len(here):
        return 0.0
    chance = ((np.bincount(here, weights) / weights.sum()) ** 2).sum()
    return float((np.average(here == there, weights=weights) - chance) / max(1 - chance, 1e-9))
