"""What decided each prediction, in the class table's words."""

import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import explain_pairs
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.wrappers.wrapper import scores_by_embeddings, unwrapped
from zsl_jax.data.rows import Matrix
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.words.queries.phrases import phrase

_SHOWN = 3


def deciding_attributes(
    fitted: Fitted, features: Matrix, table: ClassTable, candidates: Candidates, pairs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """For each sample's [n, 2] prediction and runner-up, which are rows of `table`."""
    if not (table.attribute_names and scores_by_embeddings(unwrapped(fitted.method))):
        return ((),) * len(features)
    if candidates.owner is not None:
        scores, owner = fitted.score(features, candidates), np.asarray(candidates.owner)
        best = [np.where(owner == own[:, None], scores, -np.inf).argmax(axis=1) for own in pairs.T]
        pairs = np.column_stack(best)
    names, sources = table.attribute_names, table.legend.spelled_out(table.attribute_names).sources
    why = explain_pairs(fitted, features, candidates, pairs, _SHOWN * (1 + table.legend.is_typed))

    def said(attributes: list[int], present: list[bool]) -> tuple[str, ...]:
        """A column speaks once, and rather of what the prediction has than of what it lacks."""
        by_column: dict[str, tuple[int, bool]] = {}
        for index, more in zip(attributes, present, strict=True):
            if index >= 0 and more > by_column.setdefault(sources[index].name, (index, more))[1]:
                by_column[sources[index].name] = index, more
        chosen = list(by_column.values())[:_SHOWN]
        return tuple(phrase(names[index], sources[index], more) for index, more in chosen)

    return tuple(map(said, why.attributes.tolist(), why.present.tolist()))
