"""What a model asks of its judge, which turns samples into probabilities."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import label
from zsl_jax.core.wrappers.wrapper import unwrapped
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import Spacing
from zsl_jax.data.rows import Matrix, unit_rows
from zsl_jax.errors import InputError
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.labelled_batch import LabelledBatch
from zsl_jax.world.ledger import Inbox, Ledger
from zsl_jax.world.outcomes import Outcomes
from zsl_jax.world.verdict import Classifier

FITTED = "fitted"  # the first stage of a model


class Lesson(NamedTuple):
    """Labelled samples to learn from."""

    features: np.ndarray  # [n, d] as the judge takes them
    labels: list[str]
    ids: list[str]
    surprised: np.ndarray  # [n] whether the model would have given another name
    events: np.ndarray  # [n] equal for samples that are not independent


@dataclasses.dataclass(frozen=True, kw_only=True)
class Judge(abc.ABC):
    """All in which an open world and a closed one differ. By default it learns nothing.

    Attributes:
        world: "open" or "closed", as users call it.
        stored_as: what model files call its type.
        judged_by: what its trials are, in words.
        learns: whether labels can teach it.
        knows_its_samples: whether it recognises those that it was fitted on.
        reads_new_names: whether a class that is made from samples is known by its name too.
        cutoff: the least probability that is shortlisted, until calibration sets one.
        strangers: the share of samples that is expected to be of no listed class.
        trials: its answers for samples that it had not learnt from, at each stage of its life.
    """

    world: ClassVar[str]
    stored_as: ClassVar[str]
    judged_by: ClassVar[str] = "held-out classes"
    learns: ClassVar[bool] = False
    knows_its_samples: ClassVar[bool] = False
    reads_new_names: ClassVar[bool] = False

    cutoff: float = 0.1
    strangers: float = 0.0
    trials: dict[str, Outcomes] = dataclasses.field(default_factory=dict)

    @abc.abstractmethod
    def classifier(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Classifier:
        """Readies it for these classes, of which some were `trained` on."""

    @abc.abstractmethod
    def candidates(self, table: ClassTable, earlier: ClassTable | None = None) -> ClassTable:
        """The classes to choose among, given a fit's table or one that follows `earlier` ones."""

    @abc.abstractmethod
    def trained_names(self, table: ClassTable) -> tuple[str, ...]:
        """The classes of the fit's table that it was trained on."""

    @abc.abstractmethod
    def doubts(self, candidates: ClassTable, kinds: np.ndarray, has_texts: bool) -> list[str]:
        """Tells what may spoil its answers among these candidates."""

    @abc.abstractmethod
    def unusable(self, batch: LabelledBatch) -> dict[str, np.ndarray]:
        """Masks of the samples that cannot back a certificate, by the words that say why."""

    @abc.abstractmethod
    def calibration_doubts(self, batch: LabelledBatch) -> list[str]:
        """Tells what a certificate from these usable samples takes for granted."""

    @abc.abstractmethod
    def describe(self, kinds: np.ndarray) -> list[str]:
        """Lines on what it is and what it has learnt, given the candidates' kinds."""

    @abc.abstractmethod
    def outlook(self, expectation: Expectation, forecast: Forecast | None) -> list[str]:
        """Lines on the accuracy to expect."""

    def method_name(self, fitted: Fitted) -> str:
        """What gives its answers."""
        return label(unwrapped(fitted.method))

    def settings(self, fitted: Fitted) -> dict[str, Any]:
        """The settings that decide its answers."""
        return (fitted.method.base() or fitted.method).settings()

    def outcomes(self, names: Sequence[str], trained: np.ndarray) -> Outcomes | None:
        """What its trials say of its answers among these classes, as it is now."""
        return self.trials.get(FITTED)

    def caveats(self) -> list[str]:
        """What its threshold takes for granted."""
        return []

    def sample_counts(self, names: Sequence[str]) -> np.ndarray:
        """How many labelled samples it keeps of each of these classes."""
        return np.zeros(len(names), int)

    def has_learnt(self, features: Matrix, spacing: Spacing | None = None) -> np.ndarray:
        """Which of these samples it knows. With a `spacing`, also after they were rounded."""
        return np.zeros(len(features), bool)

    def needs(self, probabilities: np.ndarray, names: Sequence[str]) -> np.ndarray | None:
        """How much each sample's label would teach it. None if it learns nothing."""
        return None

    def points(self, features: np.ndarray) -> np.ndarray:
        """The samples at unit length, in a space where like ones have a high cosine."""
        unit = unit_rows(features)
        return unit_rows(unit - unit.mean(axis=0))

    def groups(self, features: Matrix) -> np.ndarray | None:
        """The name of each sample's group of strangers, or "". None unless it has adapted."""
        return None

    @property
    def inbox(self) -> Inbox | None:
        """What it has adapted to."""
        return None

    def learner(self) -> "Learner":
        """Itself as a judge that learns, or an error that says why it is none."""
        raise InputError("Only an open world learns from samples. Fit without --world=closed.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Learner(Judge):
    """A judge that can be taught, and can adapt. Each change returns a new one.

    Attributes:
        ledger: the lessons that it has had.
    """

    learns = True

    ledger: Ledger = dataclasses.field(default_factory=Ledger)

    def learner(self) -> Self:
        return self

    @property
    def inbox(self) -> Inbox | None:
        return self.ledger.inbox

    def with_inbox(self, inbox: Inbox | None) -> Self:
        """A copy with this inbox in place of any earlier one."""
        return dataclasses.replace(self, ledger=dataclasses.replace(self.ledger, inbox=inbox))

    @abc.abstractmethod
    def teach(self, lesson: Lesson, spacing: Spacing) -> Self:
        """Learns from labelled samples. Returns itself if they hold nothing new."""

    @abc.abstractmethod
    def forget(self, what: str | int) -> Self:
        """Takes back a lesson by its number, or all that was taught of a class."""

    def settled(self, classes: ClassTable) -> Self:
        """Itself once it has weighed its evidence anew, after its lessons have changed."""
        return self

    def loss_by_adapting(self) -> float:
        """The accuracy that adapting has cost it in trials, if it has had any."""
        return 0.0

    def widest_clusters(self, features: Matrix) -> np.ndarray:
        """Each sample's cluster of the inbox, or −1 if it is in none."""
        return np.full(len(features), -1)

    @abc.abstractmethod
    def adapt(self, features: np.ndarray, stranger_shift: float) -> Self:
        """Learns from an inbox with one sample for each event."""
