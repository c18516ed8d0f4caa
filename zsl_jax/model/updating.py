"""Teaching an open world with a few labelled samples."""

from collections.abc import Sequence

import numpy as np

from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.errors import InputError
from zsl_jax.model.classes import blank_rows, merged, rows_of, without
from zsl_jax.model.inputs import Samples
from zsl_jax.model.labels import near_misses, refuse_near_misses
from zsl_jax.world.examples import NONE, Examples, sample_hashes
from zsl_jax.world.foreign import is_blank


def with_new_classes(candidates: ClassTable, new: Sequence[str], labels: list[str]) -> ClassTable:
    """The candidates, and a blank row for each new class that they lack."""
    new = list({folded(name): name.strip() for name in new}.values())
    if unlabelled := [
        name for name in new if folded(name) not in {*map(folded, labels)} - {"", NONE}
    ]:
        raise InputError(
            f"A new class is made from samples, but none is labelled {some(unlabelled)}."
        )
    return merged(candidates, without(blank_rows(new, candidates), candidates))


def without_emptied(
    candidates: ClassTable, signatures: ClassTable, examples: Examples
) -> ClassTable:
    """The candidates, less those that have no description and whose samples have all moved."""
    rows = positions(candidates.class_names, examples.names)
    emptied = (rows >= examples.trained) & (examples.counts[rows] == 0)
    return rows_of(candidates, ~(emptied & np.isnan(signatures.attributes).all(axis=1)))


def taught(
    examples: Examples, names: Sequence[str], samples: Samples, labels: list[str]
) -> Examples:
    """The examples with the labelled samples, which must be of these classes or of none."""
    if not (rows := np.flatnonzero([bool(label) for label in labels])).size:
        raise InputError("No sample has a label. Give a labels file with id and class (--labels).")
    labels = _resolved([labels[row] for row in rows], names, examples.names)
    features, ids = np.asarray(samples.features[rows]), [samples.ids[row] for row in rows.tolist()]
    if (blank := np.flatnonzero(is_blank(features))).size:
        raise InputError(f"Blank samples teach nothing. Remove {some(ids[row] for row in blank)}.")
    first: dict[int, int] = {}
    for row, key in enumerate(sample_hashes(features).tolist()):
        if labels[twin := first.setdefault(key, row)] != labels[row]:
            raise InputError(
                f"The samples {quoted(ids[twin])} and {quoted(ids[row])} are the same, but one is "
                f"labelled {quoted(labels[twin])} and the other {quoted(labels[row])}."
            )
    distinct = list(first.values())
    return examples.taught(features[distinct], [labels[row] for row in distinct])


def _resolved(labels: list[str], names: Sequence[str], sampled: Sequence[str]) -> list[str]:
    """Each label in the spelling under which its class's samples are kept."""
    known = (*names, NONE)
    rows = positions(labels, known)
    refuse_near_misses(near_misses(labels, names))
    if unknown := [label for label, row in zip(labels, rows, strict=True) if row == NOT_FOUND]:
        raise InputError(
            f"The labels {some(dict.fromkeys(unknown))} are not among the model's classes. Write "
            f"{NONE} for a stranger, or make a class from its samples with --new=NAME."
        )
    kept = positions(known, sampled)
    return [known[row] if kept[row] == NOT_FOUND else sampled[kept[row]] for row in rows]
