"""The training loop of the methods that have no closed form."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.method import Info, Params
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.linalg.spectrum import eigenbasis
from zsl_jax.methods.bases import ChosenScaling, DotProduct
from zsl_jax.methods.training import descend
from zsl_jax.struct import static

_WHITENED_DIRECTIONS = 64
_MOMENTUM = 0.7


class Trained(DotProduct, ChosenScaling):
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

    asks = Preparation(reads="samples")

    learning_rate: float = 0.3
    steps: int = static(default=100)
    batch_size: int = static(default=256)

    def start(self, key: Array, problem: Problem) -> Params:
        """The params before training."""
        raise NotImplementedError

    def step_lengths(self, problem: Problem) -> Params:
        """The params to train, each with its step's length in units of the learning rate."""
        return {"projection": jnp.sqrt(problem.num_classes)}

    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        """The objective on a batch."""
        raise NotImplementedError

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

        whiten = optax.stateless(lambda each, _: {n: direction(n, g) for n, g in each.items()})
        rate = optax.linear_schedule(1 - _MOMENTUM, 0.0, self.steps)
        optimiser = optax.chain(whiten, optax.sgd(rate, _MOMENTUM))

        def loss(trained: Params, key: Array) -> Array:
            batch = problem.batch(key, self.batch_size)
            return self.loss(start | _transposed(trained), batch, problem)

        # With features on the last axis, vmap joins the grid to each product without a copy.
        trained = _transposed({name: start[name] for name in lengths})
        keys = jax.random.split(batch_key, self.steps)
        trained, objective = descend(loss, trained, optimiser, keys)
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
