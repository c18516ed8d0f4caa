"""The training loop of the methods that have no closed form."""

from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.method import Info, Method, Params, Upgrade
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.linalg.spectrum import eigenbasis
from zsl_jax.struct import static

_WHITENED_DIRECTIONS = 64
_MOMENTUM = 0.7


class Trained(Method):
    """Minimises `loss` by normalised gradient steps on batches, and scores by a dot product.

    A few directions hold most of the variance of deep features, and would set the pace of plain
    gradient descent. Gradients of the `feature_params` are whitened along them, which leaves the
    optimum where it is and reaches it in far fewer steps.

    Attributes:
        learning_rate: about how far the first step moves a score. It falls linearly to zero.
        steps: how many batches are drawn.
        batch_size: samples in each.
        feature_scaling: see `Preparation`.
    """

    upgrades: ClassVar[tuple[Upgrade, ...]] = (Upgrade({"feature_scaling": "centred"}),)

    learning_rate: float = 0.3
    steps: int = static(default=100)
    batch_size: int = static(default=256)
    feature_scaling: Literal["unit", "centred", "standardised"] = static(default="centred")

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.feature_scaling, reads="samples")

    def start(self, key: Array, problem: Problem) -> Params:
        """The params before training."""
        raise NotImplementedError

    def step_lengths(self, problem: Problem) -> Params:
        """The params to train, each with its step's length in units of the learning rate."""
        return {"projection": jnp.sqrt(problem.num_classes)}

    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        """The objective on a batch."""
        raise NotImplementedError

    def compare(self, samples: Array, candidates: Array) -> Array:
        return samples @ candidates.T

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        import optax  # Slow to import, and the closed forms do without it.

        start_key, batch_key = jax.random.split(key)
        start, lengths = self.start(start_key, problem), self.step_lengths(problem)
        values, vectors, floor = _leading_directions(problem)

        def direction(name: str, gradient: Array) -> Array:
            step = gradient
            if name in self.feature_params:
                leading = gradient @ vectors * (values / (values + floor))
                step = (gradient - leading @ vectors.T) / floor
            squared = jnp.sum(gradient * step)
            length = self.learning_rate * lengths[name]
            return step * (length * jax.lax.rsqrt(jnp.where(squared > 0, squared, 1)))

        optimiser = optax.chain(
            optax.stateless(
                lambda gradients, _: {n: direction(n, g) for n, g in gradients.items()}
            ),
            optax.sgd(optax.linear_schedule(1 - _MOMENTUM, 0.0, self.steps), _MOMENTUM),
        )

        def step(carry: tuple, key: Array) -> tuple[tuple, Array]:
            (trained, state), batch = carry, problem.batch(key, self.batch_size)
            value, gradients = jax.value_and_grad(
                lambda trained: self.loss(start | _transposed(trained), batch, problem)
            )(trained)
            updates, state = optimiser.update(gradients, state)
            return (optax.apply_updates(trained, updates), state), value

        # With features on the last axis, vmap joins the grid to each product without a copy.
        trained = _transposed({name: start[name] for name in lengths})
        keys = jax.random.split(batch_key, self.steps)
        (trained, _), objective = jax.lax.scan(step, (trained, optimiser.init(trained)), keys)
        return start | _transposed(trained), Info.of(trained, objective)


def zero_projection(problem: Problem, outputs: int) -> Array:
    """[d, outputs]."""
    return jnp.zeros((len(problem.gram), outputs), problem.gram.dtype)


def decay(weights: Array, problem: Problem) -> Array:
    """‖weights‖² / 2 in units that do not depend on the features' scale."""
    return problem.energy / problem.num_samples * jnp.sum(weights * weights) / 2


def own_class(batch: Batch, problem: Problem) -> Array:
    """[n, classes] booleans."""
    return batch.labels[:, None] == jnp.arange(len(problem.counts))


def rival_hinges(excess: Array, batch: Batch, problem: Problem) -> Array:
    """[excess]₊ for each sample and each other training class, and zero elsewhere."""
    return jnp.where(problem.classes.valid & ~own_class(batch, problem), jax.nn.relu(excess), 0)


def _transposed(params: Params) -> Params:
    return jax.tree.map(jnp.transpose, params)


def _leading_directions(problem: Problem) -> tuple[Array, Array, Array]:
    """Their variances, the directions, and the variance that the rest are taken to have."""
    values, vectors = eigenbasis(problem.gram, problem.gram[:0], _WHITENED_DIRECTIONS)
    floor = jnp.maximum(values[-1], problem.mean_eigenvalue)
    return values / problem.num_samples, vectors, floor / problem.num_samples
