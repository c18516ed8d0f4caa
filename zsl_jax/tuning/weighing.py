"""Learning a typed table's scale: ranks for measurements, and a weight for each column."""

import jax
import numpy as np
import scipy

from zsl_jax.compiling import jit
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.data.legend import Legend, mean_signature, ranks

_KNOTS = 33
_MOST_CLASSES = 500  # The cost is cubic in them, and a few dozen weights need no more.
_LEAST_GAIN = 0.01  # A text that lessens the held-out error by a smaller share gets no weight.
_PRIOR = 0.1  # Pulls the weights' logarithms together. Validation is flat from 0.02 to 0.5.

_values = jit(ColumnScale.values)


def rank_scale(legend: Legend, signatures: np.ndarray, dtype: np.dtype) -> ColumnScale:
    """Unweighted. A measurement becomes its rank among these classes, and the rest stay shares."""
    width = signatures.shape[1] - sum(legend.vectors.values())
    scale = ColumnScale(column=jax.device_put(_column_numbers(legend, width)))
    if legend.is_typed:
        knots, levels = _lines(legend, signatures[:, :width], dtype)
        scale = scale.replace(knots=knots, levels=levels)
    if legend.vectors:
        text_mean = np.nan_to_num(mean_signature(signatures[:, width:]))
        scale = scale.replace(text_mean=text_mean.astype(dtype))
    if legend.vectors and not legend.is_typed:
        # Shares do best under a root, but a method's own root would distort the texts beside them.
        scale = scale.replace(power=np.array(0.5, dtype))
    return scale


def _lines(
    legend: Legend, signatures: np.ndarray, dtype: np.dtype
) -> tuple[np.ndarray, np.ndarray]:
    knots, levels = np.empty((2, len(legend.sources), _KNOTS), dtype)
    for index, (column, values) in enumerate(zip(legend.sources, signatures.T, strict=True)):
        known = values[~np.isnan(values)]
        if column.kind == "measurement" and known.size:
            knots[index] = points = np.quantile(known, np.linspace(0, 1, _KNOTS), method="nearest")
            levels[index] = ranks(points, among=known)
        else:
            levels[index] = np.linspace(-1, 1, _KNOTS)
            knots[index] = levels[index] * np.abs(known).max(initial=1)
    return knots, levels


def on_scale(scale: ColumnScale, attributes: np.ndarray) -> np.ndarray:
    """On the host, and with NaN still for unknown."""
    values = _values(scale, np.nan_to_num(attributes).astype(_dtype(scale)))
    return np.where(np.isnan(attributes), np.nan, np.asarray(values))


def weighed(
    scale: ColumnScale, signatures: np.ndarray, means: np.ndarray, whole: ColumnScale | None = None
) -> ColumnScale:
    """With the weights under which these classes' signatures best explain their features' means.

    The means are taken as a Gaussian process, whose kernel is noise plus a weighted sum of one
    linear kernel for each column. An attribute that does not vary among them gets no weight.

    Args:
        whole: for a fold, the scale of all seen classes, which decides the texts that count.
    """
    column = np.asarray(scale.column)
    rows = np.unique(np.linspace(0, len(means) - 1, _MOST_CLASSES).round().astype(int))
    unweighted = scale.replace(weights=np.ones(len(column), _dtype(scale)))
    values = _centred(on_scale(unweighted, signatures))
    varies = np.abs(values).max(axis=0) > 1e-6
    variances = np.bincount(column, np.mean(values**2, axis=0))[column]
    standard = np.where(varies, 1 / np.sqrt(np.maximum(variances, 1e-12)), 0)
    values, likeness = values[rows] * standard, _likeness(means[rows])
    shares, noise = _likeliest_shares(values, column, likeness)
    is_text = np.arange(len(shares)) > column[: scale.num_attributes].max(initial=-1)
    if whole is not None:
        shares[is_text & (np.bincount(column, np.asarray(whole.weights)) == 0)] = 0
    elif scale.num_attributes:
        for text in np.flatnonzero(is_text):
            others = np.where(np.arange(len(shares)) == text, 0, shares)
            with_it = _held_out_error(values, shares[column], noise, likeness)
            without = _held_out_error(values, others[column], noise + shares[text], likeness)
            if with_it > (1 - _LEAST_GAIN) * without:
                shares, noise = others, noise + shares[text]
    if scale.power is not None and not shares[is_text].any():
        scale = scale.replace(power=np.ones_like(scale.power))  # As if there were no texts.
    weights = standard * np.sqrt(shares)[column]
    return scale.replace(weights=(weights / (weights.max() or 1)).astype(_dtype(scale)))


def column_weights(scale: ColumnScale, legend: Legend, signatures: np.ndarray) -> dict[str, float]:
    """Each column's share of the variance among these classes on the scale, largest first."""
    variances = np.bincount(
        scale.column, np.sum(_centred(on_scale(scale, signatures)) ** 2, axis=0)
    )
    names = ["attributes"] * bool(scale.num_attributes)
    if legend.is_typed:
        names = [column.name for column in legend.columns if column.attribute_names]
    names += legend.vectors
    shares = zip(names, (variances / (variances.sum() or 1)).tolist(), strict=True)
    return dict(sorted(shares, key=lambda pair: -pair[1]))


def _column_numbers(legend: Legend, width: int) -> np.ndarray:
    own = [len(column.attribute_names) for column in legend.columns] if legend.is_typed else [width]
    sizes = [size for size in (*own, *legend.vectors.values()) if size]
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def _dtype(scale: ColumnScale) -> np.dtype:
    return next(part.dtype for part in (scale.knots, scale.text_mean) if part is not None)


def _centred(values: np.ndarray) -> np.ndarray:
    """An unknown value counts as the mean."""
    return np.nan_to_num(values - mean_signature(values)).astype(np.float64)


def _likeness(means: np.ndarray) -> np.ndarray:
    """The root of their Gram matrix, so that a few leading directions do not decide alone."""
    directions, sizes, _ = np.linalg.svd(_centred(means), full_matrices=False)
    return (directions * sizes) @ directions.T * len(means) / (sizes.sum() or 1)


def _kernel(values: np.ndarray, shares: np.ndarray, noise: float) -> np.ndarray:
    """Centred means add up to zero. The constant keeps a column from taking credit for that."""
    return (values * shares) @ values.T + noise * np.eye(len(values)) + 10


def _held_out_error(
    values: np.ndarray, shares: np.ndarray, noise: float, likeness: np.ndarray
) -> float:
    """Of predicting each class's mean from the others'."""
    inverse = np.linalg.inv(_kernel(values, shares, noise))
    return np.sum(np.sum(inverse @ likeness * inverse, axis=1) / np.diag(inverse) ** 2)


def _likeliest_shares(
    values: np.ndarray, column: np.ndarray, likeness: np.ndarray
) -> tuple[np.ndarray, float]:
    """The columns' variances, and that of the noise."""
    count = column.max() + 1

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        shares, noise, apart = np.exp(logs[:-1]), np.exp(logs[-1]), logs[:-1] - logs[:-1].mean()
        kernel = _kernel(values, shares[column], noise)
        inverse = np.linalg.inv(kernel)
        slope = inverse - inverse @ likeness @ inverse
        by_column = np.bincount(column, np.sum(values * (slope @ values), axis=0))
        value = np.linalg.slogdet(kernel)[1] + np.sum(inverse * likeness) + _PRIOR * apart @ apart
        return value, np.append(shares * by_column + 2 * _PRIOR * apart, noise * np.trace(slope))

    start = np.append(np.full(count, -np.log(count) - 1), -1)
    bounds = [(-14, 4)] * len(start)
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return np.exp(best.x[:-1]), np.exp(best.x[-1])
