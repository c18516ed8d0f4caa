"""Small datasets in which attributes really predict features."""

import numpy as np

from zsl_jax import Candidates, Dataset


def make_dataset(seen=15, unseen=5, per_class=12, features=24, attributes=10, noise=0.5, seed=0):
    """Non-negative features, uneven classes, and binary per-sample attributes."""
    random = np.random.default_rng(seed)
    classes = seen + unseen
    signatures = random.beta(0.5, 0.5, (classes, attributes))
    sizes = random.integers(per_class // 2 + 1, per_class * 3 // 2 + 1, classes)
    labels = random.permutation(np.repeat(np.arange(classes), sizes))
    own = (random.random((len(labels), attributes)) < signatures[labels]).astype(float)
    mixing = random.normal(size=(attributes, features))
    signal = (0.8 * signatures[labels] + 0.2 * own - 0.5) @ mixing
    values = np.maximum(signal + noise * random.normal(size=signal.shape) + 1.5, 0)
    return Dataset(values, labels, signatures, np.arange(classes) < seen, sample_attributes=own)


def unseen_task(data, dtype=np.float32):
    """The unseen test features, their labels as rows of the candidates, and the candidates."""
    test, classes = data.test_set(), np.flatnonzero(~data.seen)
    candidates = Candidates.of(data.attributes[classes], dtype=dtype)
    return np.asarray(test.features, dtype), np.searchsorted(classes, test.labels), candidates
