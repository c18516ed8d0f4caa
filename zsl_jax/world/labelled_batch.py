"""The labelled samples of a calibration."""

from typing import NamedTuple

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import Spacing
from zsl_jax.data.names import positions
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.data.samples import Samples
from zsl_jax.io.labels import near_misses
from zsl_jax.world.verdict import Classifier


class LabelledBatch(NamedTuple):
    """Samples for a certificate, with what a judge needs to know of its model."""

    samples: Samples  # whose `classes` are still their source's own
    features: Matrix  # as the judge takes them
    labels: list[str]
    are_users_labels: bool  # and not those of the samples' source
    candidates: tuple[str, ...]
    classifier: Classifier
    table: ClassTable  # of the fit
    spacing: Spacing

    def select(self, rows: np.ndarray) -> "LabelledBatch":
        """The batch of these rows."""
        return self._replace(
            samples=self.samples.select(rows),
            features=Rows(self.features, rows),
            labels=[self.labels[row] for row in rows],
        )

    @property
    def truth(self) -> np.ndarray:
        """Each label's row of the candidates, or NOT_FOUND."""
        return positions(self.labels, self.candidates)

    @property
    def labelled(self) -> np.ndarray:
        """Which samples have a label."""
        return np.array(list(map(bool, self.labels)), bool)

    def near_misses(self) -> dict[str, str]:
        """The labels that are nearly a candidate's name, unless their own table lists both."""
        own = set(self.samples.class_names if isinstance(self.samples, Dataset) else ())
        misses = near_misses(self.labels, self.candidates)
        return {label: name for label, name in misses.items() if not {label, name} <= own}
