"""Things of another kind. No fold holds any, so they have a rule of their own."""

import numpy as np

from zsl_jax.data.rows import Matrix, batches, unit_rows


def resemblance(features: Matrix, means: np.ndarray) -> np.ndarray:
    """[n] the cosine to the nearest of these classes' means, which are at unit length."""
    return np.concatenate(
        [(unit_rows(rows) @ means.T).max(axis=1) for _, rows in batches(features)]
    )


def least_resemblance(held_out: np.ndarray) -> float:
    """Below this a sample is foreign. It takes the `resemblance` of classes that no fit saw.

    It refuses at most 1% of those, and fewer where none lies far from the rest.
    """
    first, lower, upper = np.quantile(held_out, (0.01, 0.25, 0.75))
    return float(min(first, lower - 1.5 * (upper - lower)))
