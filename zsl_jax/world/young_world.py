"""An open world with too few samples for folds. It starts from texts, and labels weigh the rest."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from zsl_jax.core.explanation import Explanation
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.core.wrappers.photo_text import SHARPNESS
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import Spacing, event_numbers
from zsl_jax.data.legend import mean_signature
from zsl_jax.data.limits import check_limit
from zsl_jax.data.names import NONE, NOT_FOUND, positions
from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.world.clusters import means
from zsl_jax.world.foreign import least_resemblance, resemblance
from zsl_jax.world.judge import FITTED, Lesson
from zsl_jax.world.label_trials import Labels, expected_outcomes, try_labels
from zsl_jax.world.ledger import Inbox
from zsl_jax.world.neighbourhood import Neighbourhood
from zsl_jax.world.open_judge import OpenJudge
from zsl_jax.world.outcomes import TRAINED, kind_shares
from zsl_jax.world.pulls import fit_pulls, pull_kernel
from zsl_jax.world.verdict import Classifier, Verdict
from zsl_jax.world.young_cues import OF_INBOX, OF_LABELS, OF_NONE, OF_TEXTS, Cues, label_cues, sight

ANYTHING = "a photo of something."
MOST_TAUGHT = 5000
LEAST_LABELS = 10  # Fewer cannot test each other, and twice as many are needed to overrule texts.
_LEAST_UNLABELLED = 30
_LEAST_NEED = 0.1
_USUAL_ODDS = 0.2 / 0.8  # of a stranger, at which none of these counts as one more name


class _Taught(NamedTuple):
    """Each taught sample's latest label. A label that is no candidate has a column of its own."""

    features: np.ndarray
    columns: np.ndarray
    events: list[str]
    width: int  # the number of columns, of which none of these is the last


@dataclasses.dataclass(frozen=True, kw_only=True)
class YoungWorld(OpenJudge):
    """None of these wins where a text that names nothing suits the sample better than any class.

    Attributes:
        anything: the vector of that text. It is empty if no backbone reads texts.
        first_feature: where the features of the backbone that reads texts begin.
        cuts: where each backbone after the first begins.
        weights: of the cues, once there are labels enough to weigh them.
        least_resemblance: below this a sample is of another kind.
        neighbourhood: of the inbox, if it has adapted.
    """

    stored_as = "young"
    judged_by = "labels that test each other"
    reads_new_names = True

    anything: np.ndarray
    first_feature: int = 0
    cuts: tuple[int, ...] = ()
    weights: dict[str, float] = dataclasses.field(default_factory=dict)
    least_resemblance: float = -1.0
    neighbourhood: Neighbourhood | None = None

    def teach(self, lesson: Lesson, spacing: Spacing) -> Self:
        taught = super().teach(lesson, spacing)
        check_limit("The lessons", len(taught.ledger.latest), MOST_TAUGHT, "samples")
        return taught

    def adapt(self, features: np.ndarray, stranger_shift: float) -> Self:
        one_cluster = np.zeros((1, len(features)), int)
        adapted = self.with_inbox(
            Inbox(self.ledger.next_lesson, features, one_cluster, stranger_shift)
        )
        neighbourhood = Neighbourhood.of(adapted._centring(features))
        return dataclasses.replace(adapted, neighbourhood=neighbourhood)

    def settled(self, classes: ClassTable) -> Self:
        neighbourhood = self.neighbourhood if self.inbox else None
        plain = dataclasses.replace(
            self, neighbourhood=neighbourhood, weights={}, trials={}, least_resemblance=-1.0
        )
        taught, listed = self._taught(classes), len(classes.class_names)
        if len(set(taught.columns[taught.columns < listed])) < 2:
            return plain
        spacing = Spacing.of(taught.features, taught.columns)
        events = event_numbers(taught.features, taught.columns, taught.events, spacing)
        if len(set(events)) < least_labels(has_texts=self.anything.size > 0):
            return plain
        seen, by_texts = sight(self._centring(taught.features), neighbourhood), self._texts(classes)
        signatures = _signatures(classes, taught.width)

        def cues(rows: np.ndarray, others: np.ndarray) -> Cues:
            labels = taught.columns[others]
            by_labels = label_cues(seen.select(others), labels, signatures, neighbourhood)
            return by_texts(taught.features[rows]) | by_labels(seen.select(rows))

        prior = (OF_TEXTS if self.anything.size else {}) | OF_NONE | OF_LABELS
        prior |= OF_INBOX if neighbourhood else {}
        labels = Labels(taught.columns, events, listed, self._log_prior(taught.width), cues)
        strangers = max(self.strangers, float(np.mean(taught.columns >= listed)))
        has_labels = self.sample_counts(classes.class_names) > 0
        shares = kind_shares(has_labels, np.full(listed, (1 - strangers) / listed))
        weights, outcomes = try_labels(labels, prior, shares)
        weighed = dataclasses.replace(plain, weights=weights, least_resemblance=_least(taught))
        outcomes = outcomes.with_shares(shares)
        unlabelled = self._pool[~self.has_learnt(self._pool)]
        if len(unlabelled) >= _LEAST_UNLABELLED:
            found = weighed._verdict(classes)(unlabelled).probabilities
            outcomes = expected_outcomes(found, has_labels, outcomes)
        else:  # The next label may be the first error.
            accuracy = outcomes.mean(outcomes.correct, TRAINED)
            outcomes = outcomes.tilt(TRAINED, accuracy * outcomes.samples / (outcomes.samples + 1))
        return dataclasses.replace(weighed, trials={FITTED: outcomes})

    def classifier(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Classifier:
        def explain(features: Matrix, pairs: np.ndarray, top: int) -> Explanation:
            """Texts and labels decide, so no attribute does."""
            nothing = np.zeros((len(features), top))
            return Explanation(nothing.astype(int) - 1, nothing, nothing > 0)

        return Classifier(self._verdict(classes), explain)

    def method_name(self, fitted: Fitted) -> str:
        return "texts and labels" if self.anything.size else "labels"

    def settings(self, fitted: Fitted) -> dict[str, Any]:
        return {name: round(weight, 1) for name, weight in self.weights.items()}

    def needs(self, probabilities: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Even a sure answer may rest on a text that nothing has borne out yet."""
        return 1 - probabilities[:, :-1].max(axis=1) + _LEAST_NEED

    def points(self, features: np.ndarray) -> np.ndarray:
        if (own := self.neighbourhood) is None:
            return super().points(features)
        return unit_rows(self._centring(features) @ own.basis @ own.whitening)

    def _verdict(self, classes: ClassTable) -> Callable[[Matrix], Verdict]:
        listed, shift = len(classes.class_names), self.inbox.stranger_shift if self.inbox else 0
        logits_of = self._weighed(classes) if self.weights else self._bent(classes)
        familiar = unit_rows(self.examples.sums)

        def verdict(features: Matrix) -> Verdict:
            logits = np.vstack([logits_of(block) for _, block in batches(features, listed)])
            none = scipy.special.logsumexp(logits[:, listed:], axis=1) + shift
            found = scipy.special.softmax(np.column_stack([logits[:, :listed], none]), axis=1)
            answers = Verdict(logits[:, :listed], found, found[:, :-1].max(axis=1))
            if not self.weights:
                return answers
            return answers.refuse(resemblance(features, familiar) < self.least_resemblance)

        return verdict

    def _weighed(self, classes: ClassTable) -> Callable[[np.ndarray], np.ndarray]:
        """The logits from all cues."""
        taught, own, by_texts = self._taught(classes), self.neighbourhood, self._texts(classes)
        seen = sight(self._centring(taught.features), own)
        by_labels = label_cues(seen, taught.columns, _signatures(classes, taught.width), own)

        def logits(features: np.ndarray) -> np.ndarray:
            cues = by_texts(features) | by_labels(sight(self._centring(features), own))
            weighed = sum(weight * cues[name] for name, weight in self.weights.items())
            return weighed + self._log_prior(taught.width)

        return logits

    def _bent(self, classes: ClassTable) -> Callable[[np.ndarray], np.ndarray]:
        """The text tower's own logits, bent near any taught samples."""
        taught, listed = self._taught(classes), len(classes.class_names)
        texts = self._vectors(classes, listed + 1)[0]
        view = self._in_tower if self.anything.size else unit_rows

        def by_text(features: np.ndarray) -> np.ndarray:
            return SHARPNESS * self._in_tower(features) @ texts.T + self._log_prior(listed + 1)

        if not len(taught.columns):
            return by_text
        anchors, truth = view(taught.features), np.minimum(taught.columns, listed)
        pulls = fit_pulls(by_text(taught.features), pull_kernel(anchors, anchors), truth)
        return lambda features: by_text(features) + pull_kernel(view(features), anchors) @ pulls

    def _texts(self, classes: ClassTable) -> Callable[[np.ndarray], Cues]:
        """A text that suits all samples says less, so how it suits the usual one is a cue too."""
        texts, descriptions = self._vectors(classes, self._taught(classes).width)
        sides = {"text": texts.T, "description": (descriptions - texts).T}
        usual = self._in_tower(self._pool).mean(axis=0)
        constant = {f"usual_{name}": usual @ side for name, side in sides.items()}
        constant["none"] = (np.arange(len(texts)) == len(texts) - 1).astype("f")

        def cues(features: np.ndarray) -> Cues:
            photos = self._in_tower(features)
            return constant | {name: photos @ side for name, side in sides.items()}

        return cues

    def _vectors(self, classes: ClassTable, width: int) -> list[np.ndarray]:
        """Each column's name and its description. Either stands in where the other is missing."""
        size, sources = self.anything.size, len(classes.legend.vectors)
        if not size:
            return [np.zeros((width, 0))] * 2
        vectors = classes.attributes[:, -size * sources :].reshape(-1, sources, size)
        pair, others = (vectors[:, 0], vectors[:, -1]), [self.anything] * (width - len(vectors))
        return [
            np.vstack([np.nan_to_num(np.where(np.isnan(own), other, own)), *others])
            for own, other in (pair, pair[::-1])
        ]

    def _in_tower(self, features: np.ndarray) -> np.ndarray:
        return unit_rows(features[:, self.first_feature :][:, : self.anything.size])

    def _log_prior(self, width: int) -> np.ndarray:
        odds = max(self.strangers, 1e-3) / (1 - self.strangers) / _USUAL_ODDS
        return np.log([*np.ones(width - 1), odds])

    def _taught(self, classes: ClassTable) -> _Taught:
        ledger, listed = self.ledger, len(classes.class_names)
        rows = np.array(list(ledger.latest.values()), int)
        labels = [ledger.labels[row] for row in rows]
        columns = positions(labels, classes.class_names)
        others: dict[object, int] = {}
        for at in np.flatnonzero(columns == NOT_FOUND):  # No two strangers need be of one class.
            key = at if labels[at] == NONE else labels[at]
            columns[at] = listed + others.setdefault(key, len(others))
        events = [f"{ledger.lessons[row]} {ledger.events[row]}" for row in rows]
        return _Taught(ledger.features[rows], columns, events, listed + len(others) + 1)

    @property
    def _pool(self) -> np.ndarray:
        """The samples that show what is usual."""
        return self.inbox.features if self.inbox else self.ledger.features

    @functools.cached_property
    def _centring(self) -> Callable[[np.ndarray], np.ndarray]:
        """Lets each backbone count alike, and subtracts the usual sample."""
        scaling = FeatureScaling.balancing(self._pool, np.array(self.cuts, np.int64))
        usual = np.asarray(scaling(self._pool)).mean(axis=0)
        return lambda features: np.asarray(scaling(features)) - usual


def least_labels(has_texts: bool) -> int:
    """How many events must have labels before those weigh the cues."""
    return LEAST_LABELS * (2 if has_texts else 1)


def _least(taught: _Taught) -> float:
    """The least resemblance, from each labelled sample's to the classes that are not its own."""
    unit, own = unit_rows(taught.features), np.unique(taught.columns, return_inverse=True)[1]
    cosines = unit @ unit_rows(means(unit, own)).T
    cosines[np.arange(len(own)), own] = -1
    return least_resemblance(cosines.max(axis=1))


def _signatures(classes: ClassTable, width: int) -> np.ndarray:
    """[width, k] the attributes without the texts, centred and at unit length."""
    count = classes.attributes.shape[1] - sum(classes.legend.vectors.values())
    shares = classes.legend.comparable(classes.attributes[:, :count])
    centred = np.nan_to_num(shares - mean_signature(shares))
    return np.pad(unit_rows(centred), ((0, width - len(centred)), (0, 0)))
