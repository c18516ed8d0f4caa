"""Class splits: which classes are seen, unseen or strangers, and which samples train."""

import numpy as np
from ml_collections import ConfigDict

from experiments.harness.seeds import split_seed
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
    random, seen = np.random.default_rng([split_seed(config), number or 0]), data.seen.copy()
    sampled = _sampled_classes(data)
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


def with_unseen(data: Dataset, unseen: np.ndarray) -> Dataset:
    """Makes the classes of these numbers unseen. All samples of the others train."""
    return data.replace(seen=~np.isin(np.arange(len(data.seen)), unseen), train=None)


def draw_unseen(data: Dataset, count: int, seed: int) -> list[Dataset]:
    """Draws splits with as many unseen classes as the data tests on, among those with samples."""
    random, sampled = np.random.default_rng(seed), _sampled_classes(data)
    size = len(np.unique(data.test_set().labels))
    return [with_unseen(data, random.choice(sampled, size, replace=False)) for _ in range(count)]


def shuffle_seen(data: Dataset, count: int, seed: int) -> list[Dataset]:
    """Draws splits with as many seen classes as the data has. All their samples train."""
    random = np.random.default_rng(seed)
    return [data.replace(seen=random.permutation(data.seen), train=None) for _ in range(count)]


def alternate_strangers(data: Dataset) -> np.ndarray:
    """Picks every second unseen class as a stranger."""
    if (~data.seen).sum() < 2:
        raise InputError("A mixed stream needs at least 2 unseen classes.")
    return np.flatnonzero(~data.seen)[1::2]


def deal_classes(
    data: Dataset, *, trained: int, described: int, strangers: int, event_rows: int, seed: int
) -> tuple[Dataset, np.ndarray]:
    """Deals that many classes into each part. Two thirds of the trained ones' events train.

    Returns:
        The samples of the dealt classes, and the numbers of the classes to leave out of the table.
    """
    random, classes = np.random.default_rng(seed), np.arange(len(data.seen))
    ends = np.cumsum([trained, described, strangers])
    seen, _, unlisted, unused = np.split(random.permutation(classes), ends)
    train = np.zeros(len(data), bool)
    for label in seen:
        rows = np.flatnonzero(data.labels == label)
        events = np.arange(len(rows)) // event_rows
        count = events[-1] + 1
        train[rows] = np.isin(events, random.permutation(count)[: round(2 * count / 3)])
    dealt = data.replace(seen=np.isin(classes, seen), train=train)
    return dealt.select(~np.isin(data.labels, unused)), np.append(unlisted, unused)


def _sampled_classes(data: Dataset) -> np.ndarray:
    return np.unique(data.labels[data.labels >= 0])
