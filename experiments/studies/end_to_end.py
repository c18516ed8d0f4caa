"""Training a backbone's last blocks and SCoRe's head together, by SCoRe's loss.

JAX differentiates the loss as far as the features, and PyTorch takes the gradient on from there.
"""

from typing import Any

import jax
import numpy as np
import optax
from jax import Array
from ml_collections import ConfigDict

from experiments.studies.last_blocks import LastBlocks
from zsl_jax import Fitted, Params, Problem
from zsl_jax.compiling import jit
from zsl_jax.core.problem import Batch

_HEAD = "projection", "drift"
# Each step changes the head's weights by about this share of their size.
_HEAD_OPTIMISER = optax.chain(
    optax.scale_by_adam(), optax.scale_by_param_block_rms(), optax.scale(-0.003)
)


class Training:
    """Starts from the pretrained blocks, and from a head that was fitted on their features.

    The learning rate is constant, so a length that was chosen on one run suits another.
    """

    def __init__(
        self, backbone: str, head: Fitted, problem: Problem, options: ConfigDict, seed: int
    ) -> None:
        import torch

        self.blocks, self.head = LastBlocks(backbone, options.blocks), head
        self._problem, self._options = problem.replace(samples=None), options
        self._random = np.random.default_rng(seed)
        self._optimiser = torch.optim.Adam(self.blocks.parameters(), options.learning_rate)
        self._state = _HEAD_OPTIMISER.init({name: head.params[name] for name in _HEAD})

    def step(self, tokens: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> float:
        """Learns from one batch of these rows, whose labels number the problem's classes."""
        drawn = self._random.integers(len(rows), size=self._options.batch_size)
        features = self.blocks(self._some_patches(tokens[rows[drawn]]))
        values = features.detach().cpu().numpy()
        loss, params, self._state, gradient = _step(
            self.head, self._state, self._problem, values, labels[drawn]
        )
        self.head = self.head.replace(params=params)
        self._optimiser.zero_grad()
        features.backward(features.new_tensor(np.asarray(gradient)))
        self._optimiser.step()
        return float(loss)

    def _some_patches(self, tokens: np.ndarray) -> np.ndarray:
        """The class token and a random share of the others, so that a step costs that share."""
        count, patches = len(tokens), tokens.shape[1] - 1
        order = self._random.random((count, patches)).argsort(axis=1)
        kept = 1 + order[:, : max(1, round(self._options.patches * patches))]
        return tokens[np.arange(count)[:, None], np.pad(kept, ((0, 0), (1, 0)))]


@jit
def _step(
    head: Fitted, state: Any, problem: Problem, features: Array, labels: Array
) -> tuple[Array, Params, Any, Array]:
    """The loss, the head's new params and state, and the gradient at the features."""

    def loss(trained: Params, features: Array) -> Array:
        samples = problem.preprocessing.samples(features)
        batch = Batch(samples, labels, problem.classes.attributes[labels])
        return head.method.loss(head.params | trained, batch, problem)  # type: ignore[attr-defined]

    trained = {name: head.params[name] for name in _HEAD}
    value, (of_head, of_features) = jax.value_and_grad(loss, (0, 1))(trained, features)
    updates, state = _HEAD_OPTIMISER.update(of_head, state, trained)
    return value, head.params | optax.apply_updates(trained, updates), state, of_features
