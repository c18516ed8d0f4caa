"""Training by gradient steps: the loop, and networks of one hidden layer."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
from jax import Array

T = TypeVar("T")


def descend(
    loss: Callable[[T, Any], Array], start: T, optimiser: Any, inputs: Any
) -> tuple[T, Array]:
    """Takes a step of the optax optimiser on `loss(params, row)` for each row of the inputs.

    Returns:
        The last params, and the loss before each step.
    """

    def step(carry: tuple[T, Any], row: Any) -> tuple[tuple[T, Any], Array]:
        params, state = carry
        value, gradients = jax.value_and_grad(loss)(params, row)
        updates, state = optimiser.update(gradients, state)
        params = jax.tree.map(lambda old, change: old + change.astype(old.dtype), params, updates)
        return (params, state), value

    (params, _), objective = jax.lax.scan(step, (start, optimiser.init(start)), inputs)
    return params, objective


def network(layers: Sequence[Array], rows: Array, activation: Callable[[Array], Array]) -> Array:
    """The outputs for [n, inputs] rows. `layers` are each layer's weights and then its bias."""
    hidden, hidden_bias, output, output_bias = layers
    return activation(rows @ hidden + hidden_bias) @ output + output_bias
