"""What is in a dataset, what its splits share, and what in it may spoil a result."""

import collections
import dataclasses
import hashlib
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from tabulate import tabulate

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import UNLABELLED, Dataset, fingerprint
from zsl_jax.data.names import quoted, some
from zsl_jax.data.rows import Matrix, batches

_NEARLY_PARALLEL = 0.999
_MAX_COMPARED_CLASSES = 5000
_FAR_LARGER = 10


def audit(dataset: Dataset, *, num_folds: int = 5) -> dict[str, Any]:
    """Sizes, splits, hashes, overlaps and warnings, as plain values that JSON can hold.

    Args:
        dataset: what to check.
        num_folds: the number of class folds that tuning will need.

    Returns:
        A dict for `format_audit`. Its "warnings" are sentences on what may spoil a fit.
    """
    labelled = dataset.labels != UNLABELLED
    of_seen_class = labelled & dataset.seen[dataset.labels]
    splits = {
        "train": dataset.train,
        "test_seen": of_seen_class & ~dataset.train,
        "test_unseen": labelled & ~of_seen_class,
        "unlabelled": ~labelled,
    }
    hashes = row_hashes(dataset.features)
    overlaps, leaks = {}, []
    for first, second in itertools.combinations(list(splits)[:3], 2):
        shared = np.flatnonzero(splits[second] & np.isin(hashes, hashes[splits[first]]))
        overlaps[f"{first}/{second}"] = len(shared)
        if shared.size:
            leaks.append(
                f"Samples of {second} have the same features as a sample of {first}: "
                f"{some(dataset.ids[row] for row in shared)}."
            )
    return {
        "samples": len(dataset),
        "features": dataset.features.shape[1],
        "attributes": len(dataset.attribute_names),
        "unknown_values": int(np.isnan(dataset.attributes).sum()),
        "sample_attributes": dataset.sample_attributes is not None,
        "backbone": dataset.backbone,
        "classes": {"seen": int(dataset.seen.sum()), "unseen": int((~dataset.seen).sum())},
        "splits": {name: _sizes(dataset.labels[mask]) for name, mask in splits.items()},
        "identical_rows": overlaps,
        "hashes": dataclasses.asdict(fingerprint(dataset)),
        "warnings": [
            *dataset.notes,
            *leaks,
            *_class_warnings(dataset, num_folds),
            *signature_warnings(dataset.class_names, dataset.legend.comparable(dataset.attributes)),
            *_attribute_warnings(dataset),
        ],
    }


def format_audit(summary: Mapping[str, Any]) -> str:
    """Puts an audit into words.

    Args:
        summary: the result of `audit`.

    Returns:
        Lines of text, as `zsl-jax inspect` prints them.
    """
    rows = []
    for name, split in summary["splits"].items():
        spread = f"{split['smallest_class']:,} to {split['largest_class']:,}"
        rows.append((name, split["samples"], split["classes"], spread if split["classes"] else ""))
    lines = [
        f"Samples     {summary['samples']:,}, of {summary['features']:,} features",
        f"Backbone    {summary['backbone'] or 'not recorded'}",
        f"Classes     {summary['classes']['seen']:,} seen, {summary['classes']['unseen']:,} unseen",
        f"Attributes  {summary['attributes']:,}, with {summary['unknown_values']:,} unknown values"
        + ("; also for each sample" if summary["sample_attributes"] else ""),
        "Hashes      data {data:.12}, split {split:.12}".format(**summary["hashes"]),
        "",
        tabulate(rows, ("Split", "samples", "classes", "samples a class"), "plain", intfmt=","),
    ]
    shared = ", ".join(f"{pair} {count:,}" for pair, count in summary["identical_rows"].items())
    warnings = [f"Warning: {warning}" for warning in summary["warnings"]]
    return "\n".join([*lines, "", f"Identical feature rows: {shared}", *warnings])


def _sizes(labels: np.ndarray) -> dict[str, int]:
    counts = np.unique(labels[labels != UNLABELLED], return_counts=True)[1].tolist()
    return {
        "samples": len(labels),
        "classes": len(counts),
        "smallest_class": min(counts, default=0),
        "largest_class": max(counts, default=0),
    }


def row_hashes(features: Matrix) -> np.ndarray:
    """A number for each row, equal for equal rows."""
    hashes = np.empty(len(features), np.uint64)
    for start, block in batches(features):
        rows = np.ascontiguousarray(block) + block.dtype.type(0)  # Adding zero makes -0.0 into 0.0.
        digests = b"".join(hashlib.sha256(row).digest()[:8] for row in rows)
        hashes[start : start + len(block)] = np.frombuffer(digests, np.uint64)
    return hashes


def _named(message: str, names: tuple[str, ...], mask: np.ndarray) -> Iterator[str]:
    if mask.any():
        yield f"{message}: {some(itertools.compress(names, mask))}."


def _class_warnings(dataset: Dataset, num_folds: int) -> Iterator[str]:
    counts = np.bincount(dataset.labels[dataset.train], minlength=len(dataset.seen))
    if (trained := int((counts > 0).sum())) < 2 * num_folds:
        yield (
            f"Only {trained} seen classes have training samples, but {num_folds} folds need "
            f"{2 * num_folds} to hold out two each. Tuning will be unreliable."
        )
    if dataset.seen.all():
        yield "No class is unseen, so there is nothing to test zero-shot prediction on."
    names = dataset.class_names
    yield from _named("Seen classes have no training samples", names, dataset.seen & (counts == 0))
    yield from _named("Seen classes have only one training sample", names, counts == 1)
    empty = ~dataset.seen & ~np.isin(np.arange(len(names)), dataset.labels)
    yield from _named("Unseen classes have no samples, so are predicted untested", names, empty)


def alike_warnings(table: ClassTable) -> Iterator[str]:
    """Tells of classes that their signatures hardly tell apart."""
    return signature_warnings(table.class_names, table.legend.comparable(table.attributes))


def signature_warnings(names: tuple[str, ...], signatures: np.ndarray) -> Iterator[str]:
    """Tells of classes whose signatures are empty, equal or nearly parallel."""
    if not signatures.shape[1]:
        return
    known = np.nan_to_num(signatures) + 0.0
    lengths = np.linalg.norm(known, axis=1)
    yield from _named("Classes have a signature of only zeros and blanks", names, lengths == 0)
    groups = collections.defaultdict(list)
    for index in np.flatnonzero(lengths):
        groups[known[index].tobytes()].append(index)
    twins = [group for group in groups.values() if len(group) > 1]
    for group in twins[:5]:
        alike = some(names[index] for index in group)
        yield f"Classes have the same signature and cannot be told apart: {alike}."
    if len(twins) > 5:
        yield f"{len(twins) - 5} more groups of classes have the same signature."
    distinct = [group[0] for group in groups.values()]
    if 1 < len(distinct) <= _MAX_COMPARED_CLASSES:
        unit = (known[distinct] / lengths[distinct, None]).astype(np.float32)
        cosines = np.triu(unit @ unit.T, 1)
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        if cosines[first, second] > _NEARLY_PARALLEL:
            yield (
                f"The signatures of {quoted(names[distinct[first]])} and "
                f"{quoted(names[distinct[second]])} are nearly parallel "
                f"(cosine {cosines[first, second]:.4f})."
            )


def _attribute_warnings(dataset: Dataset) -> Iterator[str]:
    names, values = dataset.attribute_names, dataset.attributes
    blank = np.isnan(values)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    yield from _named("Attributes are the same for every class", names, ~varies & ~blank.any(0))
    cause = "Attributes have blanks and at most one value (a blank is unknown: write 0 for absent)"
    yield from _named(cause, names, ~varies & blank.any(0))
    unlearnt = varies & ~np.nan_to_num(values[dataset.seen]).any(0)
    yield from _named("No seen class has these attributes, so they are not learnt", names, unlearnt)
    sizes = np.nan_to_num(np.abs(values)).max(0)
    if sizes.any() and not dataset.legend.is_typed:
        typical = np.quantile(sizes[sizes > 0], 0.5, method="lower")
        cause = "Attributes are on a far larger scale than the others, and swamp them"
        yield from _named(f"{cause} (rescale them)", names, sizes > _FAR_LARGER * typical)
