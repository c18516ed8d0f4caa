"""The evidence for each class where none was trained: its texts, its attributes and its labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zsl_jax.data.rows import unit_rows
from zsl_jax.world.neighbourhood import Neighbourhood, whitening_within

Cues = dict[str, np.ndarray]  # each in a shape that broadcasts to [n, columns]

# Each cue's weight before any label, and how far it may well lie from that.
OF_TEXTS = {
    "text": (60, 25),
    "description": (15, 20),
    "usual_text": (-40, 25),
    "usual_description": (-10, 20),
}
OF_NONE = {"none": (2, 1.5)}
OF_LABELS = {"cosine": (12, 4), "labelled": (-2, 1), "attributes": (4, 3)}
OF_INBOX = {"cosine": (0, 3), "shaped_cosine": (10, 3), "spread": (1, 0.4)}

_FAINT = 0.01  # A mass that has spread this thin says little.
_RIDGE = 0.5


class Sighted(NamedTuple):
    """Samples as the cues take them, a row each."""

    centred: np.ndarray  # at unit length
    components: np.ndarray | None  # in the inbox's neighbourhood, if there is one
    links: np.ndarray | None  # sparse

    def select(self, rows: np.ndarray) -> "Sighted":
        return Sighted._make(None if part is None else part[rows] for part in self)


def sight(centred: np.ndarray, neighbourhood: Neighbourhood | None) -> Sighted:
    """Places samples, from which the usual one has been subtracted."""
    unit = unit_rows(centred).astype(np.float32)
    if neighbourhood is None:
        return Sighted(unit, None, None)
    components = centred @ neighbourhood.basis
    return Sighted(unit, components, neighbourhood.links(components))


def label_cues(
    taught: Sighted,
    labels: np.ndarray,
    signatures: np.ndarray,
    neighbourhood: Neighbourhood | None,
) -> Callable[[Sighted], Cues]:
    """What these labelled samples say of any others.

    Args:
        labels: each one's column.
        signatures: [columns, k] centred and at unit length, or zero where a column has none.
    """
    present, places = np.unique(labels, return_inverse=True)
    members = np.eye(len(present), dtype=np.float32)[places]
    has_labels = np.isin(np.arange(len(signatures)), present)

    def by_column(values: np.ndarray) -> np.ndarray:
        whole = np.zeros((len(values), len(signatures)), np.float32)
        whole[:, present] = values
        return whole

    means = unit_rows(members.T @ taught.centred)
    # The means of the classes without labels are guessed from those with, by ridge regression.
    known = signatures[present]
    blend = np.linalg.solve(known @ known.T + _RIDGE * np.eye(len(known)), known @ signatures.T)
    lengths = np.sqrt(np.sum(blend * (means @ means.T @ blend), axis=0))
    blend *= ~has_labels / (lengths + 1e-6)
    by_inbox = neighbourhood and _inbox_cues(taught, members, neighbourhood)

    def cues(samples: Sighted) -> Cues:
        cosines = samples.centred @ means.T
        of_labels = by_inbox(samples) if by_inbox else {}
        of_labels["cosine"] = cosines
        found = {name: by_column(values) for name, values in of_labels.items()}
        return found | {"labelled": has_labels.astype("f"), "attributes": cosines @ blend}

    return cues


def _inbox_cues(
    taught: Sighted, members: np.ndarray, neighbourhood: Neighbourhood
) -> Callable[[Sighted], Cues]:
    """The labels spread over the inbox, and the classes that result shape the space."""
    assert taught.links is not None and taught.components is not None
    masses = neighbourhood.spread((taught.links.T @ members).astype(np.float32))
    # A label in a dense part of the graph reaches no farther for that, nor a class with many.
    masses *= 20 * np.sqrt(members.sum(axis=0)) / masses.sum(axis=0)
    shares = masses**2 / (np.sum(masses**2, axis=1, keepdims=True) + 1e-12)
    whitening = whitening_within(
        np.vstack([neighbourhood.components, taught.components]), np.vstack([shares, members])
    )
    means = unit_rows(members.T @ unit_rows(taught.components @ whitening))

    def cues(samples: Sighted) -> Cues:
        return {
            "spread": np.log1p(samples.links @ masses / _FAINT),
            "shaped_cosine": unit_rows(samples.components @ whitening) @ means.T,
        }

    return cues
