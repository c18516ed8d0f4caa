import numpy as np
import pytest

from experiments.queries import matching
from zsl_jax import Dataset, InputError


def test_a_formula_binds_or_before_and():
    values = np.array(list(np.ndindex(2, 2, 2)))
    names = "has_a", "has_b", "has_c"
    data = Dataset(
        values, [0] * 8, [[0] * 3], [True], attribute_names=names, sample_attributes=values
    )
    assert matching(data, "a|b & !c").tolist() == [bool((a or b) and not c) for a, b, c in values]
    with pytest.raises(InputError, match="lacks 'd'"):
        matching(data, "a & d")
