"""Which seen classes each fold holds out, as [folds, classes] booleans."""

import numbers
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from zsl_jax.errors import InputError, ZslWarning, suggestion


def dealt_classes(
    labels: np.ndarray, num_folds: int, random: np.random.Generator, deal: int
) -> np.ndarray:
    """Deals the classes at random, with at least two in a fold."""
    if num_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {num_folds}.")
    # Classes are dealt in the order of their first samples, so their numbering is irrelevant.
    order = np.unique(labels, return_index=True)[1].argsort()
    classes = len(order)
    if (count := min(num_folds, classes // 2)) < num_folds:
        message = f"{classes} seen classes allow only {count} folds, not {num_folds}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    if deal:
        order = order[np.random.default_rng(deal).permutation(classes).argsort()]
    fold_of_class = np.empty(classes, int)
    fold_of_class[order] = random.permutation(classes) % count
    return np.arange(count)[:, None] == fold_of_class


def given_classes(given: Iterable[Any], names: Sequence[str], seen: Sequence[str]) -> np.ndarray:
    """Takes a list of classes for each fold, or a lone list. A number is a place in `names`."""
    if not _is_list(given):
        raise InputError(f"validation_classes must be a list of classes, not {given!r}.")
    lists = list(given)
    if not (lists and all(map(_is_list, lists))):
        lists = [lists]
    holds = np.array([np.isin(seen, [_name(each, names, seen) for each in own]) for own in lists])
    for count in holds.sum(axis=1):
        if not 2 <= count <= len(seen) - 2:
            raise InputError(
                f"A list of validation_classes holds out {count} of the {len(seen)} seen classes. "
                "It must hold out at least 2, and leave at least 2."
            )
    return holds


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _name(given: Any, names: Sequence[str], seen: Sequence[str]) -> str:
    is_number = isinstance(given, numbers.Integral) and not isinstance(given, bool)
    name = names[given] if is_number and 0 <= given < len(names) else given
    if not isinstance(name, str) or name not in names:
        near = suggestion(str(name), seen)
        raise InputError(f"validation_classes has {name!r}, which is no class of the data.{near}")
    if name not in seen:
        raise InputError(
            f"validation_classes has {name!r}, which has no training samples. Validate on seen "
            "classes only, or the test is no longer fair."
        )
    return name
