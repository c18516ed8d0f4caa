"""The things a sample is scored against: classes, or descriptions."""

import numpy as np
from jax import Array
from numpy.typing import ArrayLike, DTypeLike

from zsl_jax.data.arrays import as_array
from zsl_jax.struct import Struct
from zsl_jax.tracing import namespace


class Candidates(Struct):
    """A row a candidate.

    Attributes:
        attributes: [c, k] signatures.
        known: [c, k] booleans. An unknown value is not an absent attribute.
        seen: [c] booleans: whether the candidate had training samples. It is there for method
            authors: no built-in method reads it.
        valid: [c] booleans. Other rows are padding, and enter no decision, margin or softmax.
        owner: [c] if several rows are forms of one class, each row's class. A sample then meets
            each class in its best form alone.
        text: [c, t] once prepared, any text vectors that end the signatures, as they came.
        trained: [c, e] what the method's `train_for` gave for these rows, if it has been run.
    """

    attributes: Array
    known: Array
    seen: Array
    valid: Array
    owner: Array | None = None
    text: Array | None = None
    trained: Array | None = None

    @classmethod
    def of(
        cls,
        attributes: ArrayLike,
        *,
        seen: ArrayLike = False,
        valid: ArrayLike = True,
        dtype: DTypeLike = np.float32,
    ) -> "Candidates":
        """Builds candidates on the host, or inside `jit` and `grad` from traced values.

        Args:
            attributes: [c, k] signatures, with NaN for unknown values.
            seen, valid: one boolean for all, or [c] of them.
            dtype: of the signatures.

        Returns:
            The candidates, in the order of the rows.
        """
        xp = namespace(attributes, seen, valid)
        values = xp.asarray(as_array(attributes) if xp is np else attributes, dtype)
        known = ~xp.isnan(values)
        seen, valid = (xp.full(len(values), flags, bool) for flags in (seen, valid))
        return cls(attributes=xp.nan_to_num(values), known=known, seen=seen, valid=valid)
