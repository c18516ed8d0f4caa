"""A broader answer, such as a bird's family, where the class itself is refused."""

import dataclasses

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.names import NOT_FOUND, positions, quoted
from zsl_jax.errors import InputError, suggestion


@dataclasses.dataclass(frozen=True)
class Broader:
    """The column that gives each class's family, and how sure of one the model must be.

    Attributes:
        threshold: None if the folds found none that keeps to the aim.
    """

    column: str
    threshold: float | None


def families(table: ClassTable, column: str) -> np.ndarray:
    """Each class's value in a column of words; "" if it has none, or several."""
    spans = [(c, span) for c, span in table.legend.spans() if c.kind in ("categories", "label")]
    names = [each.name for each, _ in spans]
    if (place := positions([column], names)[0]) == NOT_FOUND:
        near, mend = suggestion(column, names), "If it is no attribute, add --column=NAME=label."
        raise InputError(f"The class table has no column of words {quoted(column)}.{near} {mend}")
    found, span = spans[place]
    if found.kind == "label":
        texts = (table.legend.texts.get(name, {}) for name in table.class_names)
        return np.array([own.get(found.name, "") for own in texts])
    has = table.attributes[:, span] > 0
    return np.where(has.sum(axis=1) == 1, np.array(found.values)[has.argmax(axis=1)], "")
