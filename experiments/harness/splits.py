"""A dataset with other unseen classes, or other test samples, than it came with."""

import numpy as np
from ml_collections import ConfigDict

from zsl_jax import Dataset, InputError
from zsl_jax.data.backbones import is_tuned


def resplit(data: Dataset, config: ConfigDict) -> Dataset:
    """The data with the classes and the test samples of seen classes that the config asks for."""
    number, share = config.data.class_split, config.data.seen_test
    if number is None and share is None:
        return data
    if not (0 <= (share or 0) < 1 and (number or 0) >= 0):
        raise InputError("data.class_split must be 0 or more, and data.seen_test under 1 as well.")
    if is_tuned(data.backbone):
        raise InputError(
            "The backbone was fine-tuned, so another split would test on what it was trained on. "
            "Give the split to experiments.finetune instead."
        )
    seed = config.seed if config.data.split_seed is None else config.data.split_seed
    random, seen = np.random.default_rng([seed, number or 0]), data.seen.copy()
    sampled = np.unique(data.labels[data.labels >= 0])
    if number is not None:
        seen[sampled] = random.permutation(seen[sampled])
    if share is None:
        tested = len(data.test_set(seen=True))
        share = tested / (tested + data.train.sum())
    train = np.zeros(len(data), bool)
    for label in np.flatnonzero(seen):
        rows = random.permutation(np.flatnonzero(data.labels == label))
        train[rows[min(round(share * len(rows)), len(rows) - 1) :]] = True
    return data.replace(seen=seen, train=train)
