"""How much a link or a reply says about the class, learned from the documents themselves."""

import numpy as np

from streamssl.arrays import Array
from streamssl.graph.edges import LINK, NEAR, REPLY
from streamssl.propagation.agreement import kappa

FULL_TRUST = 2.0
PAIRS = 20_000
DOUBT = 30  # links are believed as if this many had already been seen to agree
WORTHLESS, TRUSTY = 0.6, 0.9  # agreement, as a share of that between nearest neighbours
LEAST = 0.01  # a page with nothing but links still follows them


def learn_trust(bounds: Array, keys: Array, values: Array, guesses: Array) -> Array:
    """Compare how often each kind of edge joins documents whose content suggests one class
    (`guesses`, -1 for none) with how often nearest neighbours do, both corrected for chance."""
    agreement, seen = {}, {}
    for kind in (NEAR, LINK, REPLY):
        places = np.flatnonzero(keys & 3 == kind)
        places = places[:: len(places) // PAIRS + 1]
        here = guesses[np.searchsorted(bounds, places, "right") - 1]
        there = guesses[keys[places] >> 2]
        known = (here >= 0) & (there >= 0)
        agreement[kind] = kappa(here[known], there[known], values[places][known])
        seen[kind] = known.sum() / 2
    trust = np.ones(4, np.float32)
    for kind in (LINK, REPLY):
        ratio = agreement[kind] / agreement[NEAR] if agreement[NEAR] > 0 else 1
        ratio = (seen[kind] * ratio + DOUBT) / (seen[kind] + DOUBT)
        trust[kind] = np.interp(ratio, (WORTHLESS, TRUSTY), (LEAST, FULL_TRUST))
    return trust
