"""What an inbox's clusters add to a world's probabilities for one sample.

Each class takes for its home the cluster that most surely is its own. A class then gains where it
is at home, and loses elsewhere, which unmasks the strangers that only resemble it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from zsl_jax.world import clusters
from zsl_jax.world.clusters import ClusterSpace

# Fitted on the field benchmark's development splits, and shrunk until they did no harm there.
# None may tell a class's kind by its cluster's size, which differs from inbox to inbox.
_OWN = -0.3  # In a cluster, the sample's own log-probability counts less,
_POOLED = 0.2  # and the cluster's counts too.
_LISTED = 0.8  # for any class, against none of these
_AT_HOME = 3.5  # for a class that was not trained, whose place was only a guess
_AWAY, _HOUSED = -11.0, -2.0  # for the gap from the cluster to a class's home, and for having one
_ODD = 2.5  # for the sample's own gap to that home, as an odd sample is far from every class
_HALF_TRUST = 3  # A cluster with so many other samples has half its say.
_BATCH = 2000


class Level(NamedTuple):
    """The clusters at one height. Columns are the classes, and then none of these."""

    centres: np.ndarray  # [k, r]
    trust: np.ndarray  # [k]
    votes: np.ndarray  # [k, columns] what each adds to the logits
    homes: np.ndarray  # [columns] each one's cluster
    claims: np.ndarray  # [columns] how surely that is its own


def correction_by_homes(
    inbox: np.ndarray,
    heights: np.ndarray,
    space: ClusterSpace,
    on_inbox: np.ndarray,
    trained: np.ndarray,
) -> Callable[..., np.ndarray]:
    """A map from points and their [n, classes + 1] probabilities to better ones.

    Args:
        inbox, heights: its samples as points, and their clusters at each height.
        on_inbox: their probabilities.
        trained: whether each class was trained on.
    """
    levels = [_level(space, inbox, own, on_inbox, trained) for own in heights]

    def improved(points: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        logs = np.log(probabilities + 1e-6)
        logits = logs.copy()
        for level in levels:
            shares = space.memberships(points, level.centres)
            change = shares @ level.votes + _OWN * (shares @ level.trust)[:, None] * logs
            change += _ODD * level.claims * space.gaps(points, level.centres[level.homes])
            logits += change / len(levels)
        return logits

    def in_batches(points: np.ndarray, probabilities: np.ndarray, shift: float = 0) -> np.ndarray:
        parts = [slice(start, start + _BATCH) for start in range(0, len(points), _BATCH)]
        logits = np.concatenate([improved(points[part], probabilities[part]) for part in parts])
        logits[:, -1] += shift
        return scipy.special.softmax(logits, axis=1)

    return in_batches


def _level(
    space: ClusterSpace,
    points: np.ndarray,
    own: np.ndarray,
    on_inbox: np.ndarray,
    trained: np.ndarray,
) -> Level:
    centres, pooled = clusters.centres(points, own), clusters.means(on_inbox, own)
    others = np.bincount(own) - 1.0
    is_listed = np.arange(pooled.shape[1]) < len(trained)
    bids = pooled * is_listed * (others / (others + 1))[:, None]
    homes, claims = bids.argmax(axis=0), bids.max(axis=0)
    at_home = (np.arange(len(centres))[:, None] == homes) & np.append(~trained, False)
    of_home = _AT_HOME * at_home + _AWAY * space.gaps(centres, centres[homes]) + _HOUSED
    votes = _POOLED * np.log(pooled + 1e-3) + _LISTED * is_listed + claims * of_home
    trust = others / (others + _HALF_TRUST)
    return Level(centres, trust, (trust[:, None] * votes).astype(np.float32), homes, claims)
