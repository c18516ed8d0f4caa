"""What is checked of a user's own method, in a file whose annotations are strings."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

import pytest

from zsl_jax import InputError, Method, Preparation, get_method, static
from zsl_jax.core.method import REGISTRY, changed_settings

if TYPE_CHECKING:
    from collections.abc import Callable


@pytest.mark.parametrize("field", ["features", "attributes", "reads"])
def test_an_unknown_preparation_is_refused(field):
    with pytest.raises(InputError, match=f"{field} must be one of .* not 'standardized'"):
        Preparation(**{field: "standardized"})


class Own(Method):
    ridge: float = 1.0
    size: int = static(default=4)
    warm_up: int = static(default=0)
    kind: Literal["a", "b"] = static(default="a")
    hook: Callable | None = static(default=None)


def test_zero_is_allowed_where_it_is_the_default():
    assert Own().replace(warm_up=3).replace(warm_up=0) == Own()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 0}, "a positive whole number"),
        ({"warm_up": -1}, "zero or more"),
        ({"kind": "c"}, "one of"),
        ({"ridge": "big"}, "a number"),
    ],
)
def test_settings_are_checked(settings, message):
    with pytest.raises(InputError, match=message):
        Own(**settings)


def test_an_int_must_be_static():
    with pytest.raises(TypeError, match="cannot be vmapped"):

        class Loose(Method):
            size: int = 4


def test_only_the_same_class_may_take_a_name_again():
    def define():
        class Again(Method):
            name: ClassVar[str] = "again"

        return Again

    try:
        _, second = define(), define()
        with pytest.raises(InputError, match=r"'again' belongs to .*Again"):

            class Other(Method):
                name: ClassVar[str] = "again"

        assert type(get_method("again")) is second
    finally:
        del REGISTRY["again"]


def test_a_bases_settings_are_read_and_replaced_as_its_own():
    method = get_method("szsc", latent_size=8).replace(space="joint", residual_size=4)
    assert (method.latent_size, method.space, method.residual_size) == (8, "joint", 4)
    assert method.base() == get_method("lad", latent_size=8, space="joint")
    assert not hasattr(method, "latent_sise")


def test_a_base_built_from_fields_pins_only_what_the_caller_gave():
    class Built(Method):
        ridge: float = 1.0

        def base(self):
            return get_method("eszsl", feature_ridge=self.ridge)

    assert not changed_settings(Built())
    assert changed_settings(Built(ridge=5.0)) == {"ridge": 5.0, "feature_ridge": 5.0}
    assert Built().replace(**vars(Built(ridge=5.0))) == Built(ridge=5.0)
