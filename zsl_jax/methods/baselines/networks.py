"""Networks of one hidden layer, whose weights lie in a method's flat params."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.method import Params


def new_network(key: Array, name: str, sizes: tuple[int, int, int], dtype: jnp.dtype) -> Params:
    """Random weights for layers of these widths: the input, the hidden layer and the output."""
    params, draw = {}, jax.nn.initializers.glorot_uniform(dtype=dtype)
    for layer, own in enumerate(jax.random.split(key)):
        params[f"{name}/weights_{layer}"] = draw(own, sizes[layer : layer + 2]) / 2
        params[f"{name}/bias_{layer}"] = jnp.zeros(sizes[layer + 1], dtype)
    return params


def network(params: Params, name: str, rows: Array) -> Array:
    """The outputs for [n, inputs] rows."""
    # Unlike ReLU it has no corner, at which rounding errors would steer the training.
    hidden = jax.nn.silu(rows @ params[f"{name}/weights_0"] + params[f"{name}/bias_0"])
    return hidden @ params[f"{name}/weights_1"] + params[f"{name}/bias_1"]
