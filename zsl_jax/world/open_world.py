"""A fitted open world, applied to raw features."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import scipy

from zsl_jax.compiling import unoptimised
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import BATCH, Explanation
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.class_table import ClassTable, form_rows
from zsl_jax.data.names import NONE, NOT_FOUND, positions
from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.data.samples import column
from zsl_jax.world import quiet
from zsl_jax.world.clusters import ClusterSpace, centres
from zsl_jax.world.cues import CueInputs, Scorer, Weights, deciding_attributes, logits
from zsl_jax.world.foreign import resemblance
from zsl_jax.world.homes import correction_by_homes
from zsl_jax.world.judge import FITTED
from zsl_jax.world.ledger import Inbox
from zsl_jax.world.open_judge import OpenJudge
from zsl_jax.world.outcomes import DESCRIBED, TAUGHT_CAUTION, TRAINED, Outcomes, kind_shares
from zsl_jax.world.profiles import FaultProfiles
from zsl_jax.world.space import ClassEvidence, Space
from zsl_jax.world.verdict import Classifier, Verdict, best_forms

# A kind of class is taken to have at least this share of all classes, so none of few is favoured.
_LEAST_KIND = 0.1
_LEAST_STRANGERS = 0.05  # Once some are known, even where none was expected.
_FEW = 16  # So few samples are explained in a small batch.


@dataclasses.dataclass(frozen=True, kw_only=True)
class OpenWorld(OpenJudge):
    """Gives each sample a probability for each named class, and one for none of them.

    Attributes:
        least_resemblance: below this a sample is of another kind.
        fitted_with: the settings of the space, and of any texts' scores.
        asks_method: whether the fitted method's scores are a cue, as they are where it reads texts.
        of_windows: whether its samples are windows of sensors' rows.
    """

    stored_as = "open"

    space: Space
    weights: Weights
    least_resemblance: float
    fitted_with: dict[str, float]
    asks_method: bool
    of_windows: bool = False

    def classifier(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Classifier:
        """A class has the probability of all its forms."""
        _, owner = form_rows(classes, whole=trained)
        named = len(classes.class_names)
        scorer: Scorer = fitted if self.asks_method else None
        if self.of_windows and not self.asks_method:
            sums = self.base.sums[: self.base.trained]
            scorer = FaultProfiles.of(sums, np.ones(len(sums), bool), self.space.shift.dtype)
        inputs = CueInputs.of(self.space, scorer, self.evidence(classes, trained))
        logits_of = batched_logits(inputs, self.weights, fitted)
        starts = owner.searchsorted(range(named + 1))
        familiar = unit_rows(self.examples.sums[np.array(self.examples.names, object) != NONE])
        is_quiet = positions(classes.class_names, self._quiet_classes) != NOT_FOUND

        def of_forms(features: Matrix) -> np.ndarray:
            return distribution(logits_of(features), self.strangers)

        def probabilities(features: Matrix) -> np.ndarray:
            return np.add.reduceat(of_forms(features), starts, axis=1)

        if inbox := self.inbox:
            on_inbox = probabilities(inbox.features)
            space = ClusterSpace.of(self.space)
            points = space.points(inbox.features)
            corrected = correction_by_homes(points, inbox.clusters, space, on_inbox, trained)

        def verdict(features: Matrix) -> Verdict:
            found = probabilities(features)
            if inbox:
                found = corrected(space.points(features), found, inbox.stranger_shift)
            is_foreign = resemblance(features, familiar) < self.least_resemblance
            plain = Verdict(found[:, :-1], found, found[:, :-1].max(axis=1))
            return quiet.doubted(plain, is_quiet).refuse(is_foreign)

        def explain(features: Matrix, pairs: np.ndarray, top: int) -> Explanation:
            if len(owner) > named:
                pairs = best_forms(of_forms(features)[:, : len(owner)], owner, pairs)
            kernel = functools.partial(deciding_attributes, inputs, self.weights, top=top)
            size = _FEW if len(features) <= _FEW else BATCH
            return Explanation(*fitted.in_batches(kernel, size, features, pairs))

        return Classifier(verdict, explain)

    @functools.cached_property
    def _quiet_classes(self) -> list[str]:
        return quiet.quiet_classes(self.examples) if self.of_windows else []

    def describe(self, kinds: np.ndarray) -> list[str]:
        names = self._quiet_classes
        return [*super().describe(kinds), *([quiet.in_words(names)] if names else [])]

    def settings(self, fitted: Fitted) -> dict[str, Any]:
        return self.fitted_with

    def outcomes(self, names: Sequence[str], trained: np.ndarray) -> Outcomes | None:
        """The folds' at its stage. It counts as taught by the share of its classes that were."""
        if not self.trials:
            return None
        of_classes = np.sum(self.sample_counts(names)[~trained] > 0) / max(np.sum(~trained), 1)
        stages = [self.trials[stage_name(bool(self.inbox), each)] for each in (False, True)]
        shares = kind_shares(trained, (1 - self.strangers) * class_shares(trained))
        # Strangers are taken to be taught as far as classes are, if they have as many labels.
        ratio = self.examples.counts[np.array(self.examples.names, object) == NONE].sum() / max(
            np.sum(~trained) / 2, 1
        )
        taught = np.array([of_classes, of_classes, min(of_classes, ratio)])
        mixed = Outcomes.joined([each.with_shares(shares) for each in stages], [1 - taught, taught])
        caution = mixed.caution + float(of_classes) * (TAUGHT_CAUTION - mixed.caution)
        if not (self.inbox and (shift := self.inbox.stranger_shift)):
            return dataclasses.replace(mixed, caution=caution)
        share = scipy.special.expit(scipy.special.logit(self.strangers) + shift)
        return mixed.shifted(shift).with_strangers(share)

    def loss_by_adapting(self) -> float:
        """The two stages with labels are compared, since they answered the same samples."""
        if not self.trials:
            return 0.0
        before, after = (
            np.mean([own.mean(own.correct, kind) for kind in (TRAINED, DESCRIBED)])
            for own in (self.trials[stage_name(adapted, True)] for adapted in (False, True))
        )
        return float(before - after)

    def adapt(self, features: np.ndarray, stranger_shift: float) -> Self:
        space = ClusterSpace.of(self.space)
        clusters = space.cluster(space.points(features))
        return self.with_inbox(Inbox(self.ledger.next_lesson, features, clusters, stranger_shift))

    def groups(self, features: Matrix) -> np.ndarray | None:
        if self.inbox is None:
            return None
        names = {group.cluster: name for name, group in self.inbox.named_groups.items()}
        return column(names.get(cluster, "") for cluster in self.widest_clusters(features).tolist())

    def widest_clusters(self, features: Matrix) -> np.ndarray:
        """Each sample's cluster of the inbox, or −1 if it is in none."""
        space, found = ClusterSpace.of(self.space), []
        for _, block in batches(features, len(self._widest_centres)):
            shares = space.memberships(space.points(block), self._widest_centres)
            found.append(np.where(shares.max(axis=1) > 0.5, shares.argmax(axis=1), -1))
        return np.concatenate(found)

    @functools.cached_property
    def _widest_centres(self) -> np.ndarray:
        inbox = self.inbox
        assert inbox is not None
        return centres(ClusterSpace.of(self.space).points(inbox.features), inbox.clusters[-1])

    def evidence(self, classes: ClassTable, is_trained: np.ndarray) -> ClassEvidence:
        """Rows for these classes' forms, then for all else with samples, which is none of them."""
        examples, dtype = self.examples, self.space.shift.dtype
        forms, owner = form_rows(classes, whole=is_trained)
        named = positions(classes.class_names, examples.names)[owner]
        others = np.setdiff1d(np.arange(len(examples.names)), named)
        rows = np.concatenate([named, others])
        signatures = np.pad(forms, ((0, len(others)), (0, 0)), constant_values=np.nan)
        sampled = rows != NOT_FOUND
        counts, trained = sampled * examples.counts[rows], sampled & (rows < examples.trained)
        shares = (1 - self.strangers) * (class_shares(is_trained) / np.bincount(owner))[owner]
        # Strangers that were taught, or classes that were removed, stand for some of the strangers.
        of_others = known_strangers(counts[len(named) :] > 0, self.strangers, examples.trained)
        with np.errstate(divide="ignore"):
            log_prior = np.log(np.concatenate([shares, of_others]))
        has_signature = ~np.isnan(signatures).all(axis=1)
        return ClassEvidence.of(
            signatures=Candidates.of(signatures, seen=trained, dtype=dtype),
            sums=sampled[:, None] * examples.sums[rows],
            counts=counts,
            described=(has_signature & ~trained) | (counts == 0),
            log_prior=log_prior,
        )


def stage_name(adapted: bool, taught: bool) -> str:
    """The key of a stage among the trials."""
    if adapted:
        return "adapted_taught" if taught else "adapted"
    return "taught" if taught else FITTED


def known_strangers(active: np.ndarray, strangers: float, trained: int) -> np.ndarray:
    """The priors of the strangers that have samples, among rows of which these are `active`."""
    return active * max(strangers, _LEAST_STRANGERS) / (active.sum() + _LEAST_KIND * trained)


def class_shares(trained: np.ndarray) -> np.ndarray:
    """Each named class's prior. Trained classes and the others get half each, as near as may be."""
    sizes = np.where(trained, trained.sum(), (~trained).sum())
    shares = 1 / np.maximum(sizes, _LEAST_KIND * len(trained))
    return shares / shares.sum()


def batched_logits(
    inputs: CueInputs, weights: Weights, fitted: Fitted
) -> Callable[[Matrix], np.ndarray]:
    """`logits` as a function of any number of rows."""
    kernel = logits.partial(inputs, weights)

    def logits_of(features: Matrix) -> np.ndarray:
        if len(features) == 1:
            return fitted.in_batches(kernel, 1, features)
        with unoptimised():  # A batch's time goes to matmuls, which optimising leaves as they are.
            return fitted.in_batches(kernel, BATCH, features)

    return logits_of


def distribution(found: np.ndarray, strangers: float) -> np.ndarray:
    """Turns `logits` into the probabilities of the classes' rows, and then of a stranger."""
    odds = found.astype(np.float64)  # It keeps near-certainties apart.
    odds[:, -1] += np.log(strangers) if strangers else -np.inf
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
