"""Which labels teach most: the review page's first cards, random ones or the least confident."""

import warnings

import numpy as np
from tqdm import tqdm

import zsl_jax
from experiments.harness import seeds
from experiments.studies.field import Domain, split
from experiments.studies.stream import Stream
from zsl_jax import Dataset, Model
from zsl_jax.model.asking import agenda
from zsl_jax.model.inputs import read_for

LABELS = 0, 5, 10, 20


def curves(model: Model, stream: Stream, seed: int) -> dict[str, np.ndarray]:
    """For each rule and number of labels, the shares accepted and right, and accepted and wrong.

    They are of the page's random batch, from which no rule may take a label.
    """
    found = model.predict(stream.features)
    plan = agenda(model, read_for(model, stream.features), found.probabilities)
    tested, free = stream.select(plan.random[: plan.batch]), plan.random[plan.batch :]
    orders = {
        "The page's": plan.teaching,
        "Random": np.random.default_rng(seed).permutation(free),
        "Least confident": free[np.argsort(found.confidence[free], kind="stable")],
    }
    return {
        rule: np.array([_shares(model, stream.select(order[:count]), tested) for count in LABELS])
        for rule, order in orders.items()
    }


def _shares(model: Model, lesson: Stream, tested: Stream) -> tuple[float, float]:
    taught = model.update(lesson.features, lesson.answers()) if len(lesson.labels) else model
    found = taught.predict(tested.features)
    right = tested.outcomes(found)[1]
    return np.mean(found.accepted & right), np.mean(found.accepted & ~right)


def run(data: Dataset, domain: Domain, first_seed: int) -> list[dict[str, str]]:
    """A row for each rule. Risk is pooled over the splits, and the last two columns are at 20."""
    splits = []
    for seed in tqdm(seeds.consecutive(first_seed, domain.splits), unit="split"):
        stream = split(data, domain, seed)
        with warnings.catch_warnings(action="ignore", category=zsl_jax.ZslWarning):
            splits.append(curves(zsl_jax.fit(stream.known, progress=False), stream, seed))
    rows, ours = [], np.array([each["The page's"][-1, 0] for each in splits])
    for rule in splits[0]:
        right, wrong = np.array([each[rule] for each in splits]).T
        curve = {f"{n} labels": f"{own.mean():.1%}" for n, own in zip(LABELS, right, strict=True)}
        risk = wrong[-1].sum() / max(right[-1].sum() + wrong[-1].sum(), 1e-12)
        behind = f"{np.sum(right[-1] < ours)} of {len(splits)}"
        rows.append({"Labels": rule, **curve, "Risk": f"{risk:.1%}", "Behind the page": behind})
    return rows
