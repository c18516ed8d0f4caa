"""Cross- and distribution-aligned variational autoencoders (Schönfeld et al. 2019)."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.methods.bases import DotProduct
from zsl_jax.methods.training import descend, network
from zsl_jax.struct import static

_SIDES = "feature", "attribute"
# The shares of training between which each term's weight rises from zero, as in the paper.
_WARM_UP = {"divergence": (0.0, 0.9), "cross": (0.21, 0.75), "alignment": (0.06, 0.22)}
_CORNER = 0.01  # The width over which an absolute value is rounded.
_DRAWS, _MOMENTUM = 8, 0.9  # The classifier's latent samples of each class in a step.


class CadaVAE(DotProduct):
    """Two autoencoders share a latent space, where a softmax is trained on candidates' samples.

    The confidence is the softmax's peak.

    Attributes:
        divergence_weight: β, of each latent Gaussian's KL divergence from the standard one.
        cross_weight: γ, of decoding each side from the other's latent sample.
        alignment_weight: δ, of the 2-Wasserstein distance between the two Gaussians.
        learning_rate: Adam's, at the start. It falls linearly to zero.
        latent_size, hidden_size: the widths of the latent space and of each hidden layer.
        steps, batch_size: of the autoencoders' training.
        classifier_steps: of the softmax's.
        feature_scaling: see `Preparation`.
    """

    name = "cada_vae"
    # The paper's width costs six times as much, so it is tried at one learning rate.
    stages = Stage({"learning_rate": (0.0003, 0.001, 0.003)}), Stage({"hidden_size": (256, 1500)})
    feature_params = ()

    divergence_weight: float = 0.25
    cross_weight: float = 2.37
    alignment_weight: float = 8.0
    learning_rate: float = 0.001
    latent_size: int = static(default=64)
    hidden_size: int = static(default=256)
    steps: int = static(default=800)
    batch_size: int = static(default=64)
    classifier_steps: int = static(default=50)
    feature_scaling: Literal["centred", "standardised"] = static(default="centred")

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.feature_scaling, reads="samples")

    def start(self, key: Array, problem: Problem) -> tuple[Params, Params]:
        """The networks before training, and the units in which each side's values are about 1."""
        signatures, hidden, latent = problem.classes.attributes, self.hidden_size, self.latent_size
        widths = len(problem.gram), signatures.shape[1]
        networks: Params = {}
        for side, width, keys in zip(_SIDES, widths, jax.random.split(key, (2, 2)), strict=True):
            shapes = {"encoder": (width, hidden, 2 * latent), "decoder": (latent, hidden, width)}
            for own, (part, sizes) in zip(keys, shapes.items(), strict=True):
                networks |= _new_network(own, f"{side}_{part}", sizes, signatures.dtype)
        squares = jnp.mean(signatures**2, where=problem.classes.valid[:, None])
        return networks, {
            "feature_unit": jnp.sqrt(problem.mean_eigenvalue / problem.num_samples),
            "attribute_unit": jnp.sqrt(squares + 1e-12),
        }

    @precise
    def terms(self, params: Params, batch: Batch, noise: Array) -> dict[str, Array]:
        """The loss's four terms, unweighted, with [2, n, latent] standard normal noise."""
        rows = batch.features, batch.attributes
        encoded = [_encode(params, side, own) for side, own in zip(_SIDES, rows, strict=True)]
        means, deviations = map(jnp.stack, zip(*encoded, strict=True))
        latent, errors = means + deviations * noise, []
        for side, own in zip(_SIDES, rows, strict=True):
            missed = _network(params, f"{side}_decoder", latent) - own / params[f"{side}_unit"]
            errors.append(jnp.sqrt(missed**2 + _CORNER**2).sum(axis=2).mean(axis=1))
        divergence = (means**2 + deviations**2 - 1) / 2 - jnp.log(deviations)
        apart = (means[0] - means[1]) ** 2 + (deviations[0] - deviations[1]) ** 2
        return {
            "reconstruction": errors[0][0] + errors[1][1],
            "cross": errors[0][1] + errors[1][0],
            "divergence": divergence.sum(axis=(0, 2)).mean(),
            "alignment": jnp.sqrt(apart.sum(axis=1) + _CORNER**2).mean(),
        }

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        import optax  # Slow to import, and the closed forms do without it.

        start_key, batch_key = jax.random.split(key)
        networks, units = self.start(start_key, problem)
        optimiser = optax.chain(
            optax.adam(optax.linear_schedule(1.0, 0.0, self.steps)), optax.scale(self.learning_rate)
        )
        shape, dtype = (2, self.batch_size, self.latent_size), problem.gram.dtype

        def loss(networks: Params, inputs: tuple[Array, Array]) -> Array:
            keys, progress = inputs
            batch = problem.batch(keys[0], self.batch_size)
            terms = self.terms(networks | units, batch, jax.random.normal(keys[1], shape, dtype))
            total = terms["reconstruction"]
            for name, (first, last) in _WARM_UP.items():
                warmth = jnp.clip((progress - first) / (last - first), 0, 1)
                total += warmth * getattr(self, f"{name}_weight") * terms[name]
            return total

        keys = jax.random.split(batch_key, (self.steps, 2))
        inputs = keys, jnp.linspace(0, 1, self.steps, dtype=dtype)
        networks, objective = descend(loss, networks, optimiser, inputs)
        params = {name: value for name, value in networks.items() if "encoder" in name} | units
        return params, Info.of(params, objective)

    def embed_samples(self, params: Params, features: Array) -> Array:
        return _with_ones(_encode(params, "feature", features)[0])

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        """The linear classifier that picks the nearest latent mean. The softmax starts there."""
        means, _ = _encode(params, "attribute", candidates.attributes)
        return jnp.column_stack([means, -jnp.sum(means**2, axis=1) / 2])

    def train_for(self, params: Params, candidates: Candidates) -> Array:
        means, deviations = _encode(params, "attribute", candidates.attributes)
        valid, rows = candidates.valid, jnp.arange(len(means))
        # With a sum over classes, this step suits any number of them.
        rate = 1 / (1 + jnp.sum(means**2 + deviations**2, axis=1).mean(where=valid))

        def loss(weights: Array, key: Array) -> Array:
            # All classes share the noise, so that their order does not matter.
            noise = jax.random.normal(key, (_DRAWS, 1, means.shape[1]), means.dtype)
            logits = _with_ones(means + deviations * noise) @ weights.T
            total = jax.nn.logsumexp(logits, axis=2, where=valid)
            return jnp.sum(total - logits[:, rows, rows], where=valid) / _DRAWS

        def step(carry: tuple, inputs: tuple[Array, Array]) -> tuple[tuple, None]:
            (weights, velocity), (key, length) = carry, inputs
            velocity = _MOMENTUM * velocity - length * jax.grad(loss)(weights, key)
            return (weights + velocity, velocity), None

        start, count = self.embed_candidates(params, candidates), self.classifier_steps
        keys = jax.random.split(jax.random.key(0), count)
        lengths = rate * jnp.linspace(1, 0, count, dtype=means.dtype)
        return jax.lax.scan(step, (start, jnp.zeros_like(start)), (keys, lengths))[0][0]

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        return {"confidence": jax.nn.softmax(scores).max(axis=1)}


def _new_network(key: Array, name: str, sizes: tuple[int, int, int], dtype: jnp.dtype) -> Params:
    """Random weights for layers of these widths: the input, the hidden layer and the output."""
    params, draw = {}, jax.nn.initializers.glorot_uniform(dtype=dtype)
    for layer, own in enumerate(jax.random.split(key)):
        params[f"{name}/weights_{layer}"] = draw(own, sizes[layer : layer + 2]) / 2
        params[f"{name}/bias_{layer}"] = jnp.zeros(sizes[layer + 1], dtype)
    return params


def _network(params: Params, name: str, rows: Array) -> Array:
    layers = [params[f"{name}/{part}"] for part in ("weights_0", "bias_0", "weights_1", "bias_1")]
    # Unlike ReLU it has no corner, at which rounding errors would steer the training.
    return network(layers, rows, jax.nn.silu)


def _encode(params: Params, side: str, rows: Array) -> tuple[Array, Array]:
    """The means and the standard deviations of the rows' latent Gaussians."""
    outputs = _network(params, f"{side}_encoder", rows / params[f"{side}_unit"])
    means, log_variances = jnp.split(outputs, 2, axis=1)
    return means, jnp.exp(log_variances / 2)


def _with_ones(rows: Array) -> Array:
    return jnp.concatenate([rows, jnp.ones_like(rows[..., :1])], axis=-1)
