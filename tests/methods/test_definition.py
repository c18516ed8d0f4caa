"""What is checked of a user's own method, in a file whose annotations are strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from zsl_jax import InputError, Preparation

if TYPE_CHECKING:
    pass


@pytest.mark.parametrize("field", ["features", "attributes", "reads"])
def test_an_unknown_preparation_is_refused(field):
    with pytest.raises(InputError, match=f"{field} must be one of .* not 'standardized'"):
        Preparation(**{field: "standardized"})
