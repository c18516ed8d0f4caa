"""The mixed stream: samples of trained classes, of described ones and of strangers."""

import dataclasses
from typing import Any

import numpy as np

from experiments.harness.splits import alternate_strangers
from zsl_jax import Dataset, Model, selective
from zsl_jax.model import Predictions

_SHARES = {"trained": 0.4, "described": 0.4, "stranger": 0.2}


@dataclasses.dataclass(frozen=True)
class Stream:
    """What a model is fitted on, and the samples that it then meets.

    Attributes:
        known: the training samples, and a table without the strangers.
        labels, kinds: each sample's class, and its kind: trained, described or stranger.
        events: each sample's, if they are rows of time series.
    """

    known: Dataset
    features: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray
    events: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, strangers: np.ndarray | None = None) -> "Stream":
        """By default every second unseen class leaves the table, and becomes a stranger.

        Where the seen classes have no test samples, every fourth row of theirs becomes one.
        """
        if strangers is None:
            strangers = alternate_strangers(data)
        train = data.train
        if not len(data.test_set(seen=True)):
            train = train & (np.arange(len(data)) % 4 != 0)
        listed = np.setdiff1d(np.arange(len(data.seen)), strangers)
        known = data.select(train).replace(
            labels=np.searchsorted(listed, data.labels[train]),
            attributes=data.attributes[listed],
            seen=data.seen[listed],
            class_names=[data.class_names[row] for row in listed],
        )
        kinds = np.where(data.seen, "trained", "described").astype(object)
        kinds[strangers] = "stranger"
        rows = np.flatnonzero(~train & (data.labels >= 0))
        names, labels = np.array(data.class_names, object), data.labels[rows]
        events = None if data.events is None else data.events[rows]
        return cls(known, np.asarray(data.features[rows]), names[labels], kinds[labels], events)

    def select(self, rows: np.ndarray) -> "Stream":
        events = None if self.events is None else self.events[rows]
        return Stream(self.known, self.features[rows], self.labels[rows], self.kinds[rows], events)

    def with_their_events(self, rows: np.ndarray) -> np.ndarray:
        """[n] which samples are these, or share an event with one of them."""
        events = np.arange(len(self.labels)) if self.events is None else self.events
        return np.isin(events, events[rows])

    def predict(self, model: Model) -> Predictions:
        return model.predict(self.features, events=self.events)

    def adapt(self, model: Model) -> Model:
        return model.adapt(self.features, events=self.events)

    def teach(self, model: Model) -> Model:
        return model.update(self.features, self.answers(), events=self.events)

    def weights(self) -> np.ndarray:
        """Each sample's, under which the kinds have the shares that `fit` assumes."""
        kinds, places, counts = np.unique(self.kinds, return_inverse=True, return_counts=True)
        return (np.array([_SHARES[kind] for kind in kinds]) / counts)[places]

    def answers(self) -> list[str]:
        """The labels as a user would write them."""
        return np.where(self.kinds == "stranger", "(none)", self.labels).tolist()

    def outcomes(self, found: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """Confidences, and which predictions are right. That of a stranger never is."""
        return found.confidence, np.array(found.predicted, object) == self.labels

    def accuracy(self, found: Predictions, kind: str) -> float:
        """Per class, whether or not the predictions are accepted."""
        own = self.kinds == kind
        return selective.per_class_accuracy(
            self.labels[own], np.array(found.predicted, object)[own]
        )

    def accepted(self, found: Predictions) -> dict[str, Any]:
        """Coverage and risk at the model's own threshold."""
        errors = ~self.outcomes(found)[1][found.accepted]
        return {"coverage": found.accepted.mean(), "risk": errors.mean() if errors.size else None}
