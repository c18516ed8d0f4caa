"""A user's own method, which compiles in a moment."""

import jax.numpy as jnp

from zsl_jax import Info, Method, Stage, static


class Toy(Method):
    """Ridge regression from features to attributes. A negative ridge fails."""

    stages = (Stage({"ridge": (0.01, 1.0, 100.0)}, {"power": (0.5, 1.0, 2.0), "flip": (0, 1)}),)

    ridge: float = 1.0
    power: float = 1.0
    flip: bool = static(default=False)
    keep: int = static(default=100)

    def fit(self, key, problem):
        divisor = problem.gram + jnp.sqrt(self.ridge) ** 2 * problem.mean_eigenvalue
        kept = jnp.arange(len(divisor)) < self.keep
        params = {"projection": problem.attribute_moments.cross * (kept / divisor)[:, None]}
        return params, Info.of(params)

    def embed_samples(self, params, features):
        predicted = features @ params["projection"]
        return jnp.sign(predicted) * jnp.abs(predicted) ** self.power * (-1 if self.flip else 1)
