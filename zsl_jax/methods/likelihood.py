"""Ranks by how likely a sample is to be described in a given way."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage, Upgrade
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.linalg import factor
from zsl_jax.linalg.ridge import with_ridge
from zsl_jax.methods.bases import DotProduct
from zsl_jax.methods.training import descend, network
from zsl_jax.struct import static

_BATCH = 256
_REFERENCES = 512


class Likelihood(DotProduct):
    """Predicts each attribute's probability p, by ridge regression and by a small network.

    A wanted attribute adds log(p / Σp) to a score, a negated one log(1 − p), and an unknown one
    nothing. A candidate's log mean likelihood over training samples is subtracted, or the most
    generic description would win every sample.

    Attributes:
        feature_ridge: in units of the mean eigenvalue of XᵀX.
        softness: how gradually the regression's outputs are bent into 0..1.
        network_share: the network's weight in the mean of the two log-probabilities.
        floor: added to each probability, so that no attribute is impossible or certain.
        noise: added to the network's inputs in training, in units of their spread.
        dropout, learning_rate, hidden_size, steps: of the network, which has one ReLU layer.
    """

    name = "likelihood"
    preparation = Preparation(attributes="probability", reads="samples")
    stages = (
        Stage(
            grid={"feature_ridge": (0.001, 0.01, 0.1, 1.0, 10.0)},
            scoring={"softness": (0.003, 0.01, 0.03, 0.1), "network_share": (0.0, 0.5, 0.75, 1.0)},
        ),
    )
    upgrades = (Upgrade({"floor": 0.002}),)

    feature_ridge: float = 0.3
    softness: float = 0.02
    network_share: float = 0.5
    noise: float = 0.7
    dropout: float = 0.3
    learning_rate: float = 0.003
    floor: float = static(default=0.002)
    hidden_size: int = static(default=256)
    steps: int = static(default=400)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        training_key, reference_key = jax.random.split(key)
        cross, _, sums = problem.attribute_moments
        mean = sums.sum(axis=0) / problem.num_samples
        params, objective = self._train(training_key, problem, mean)
        ridged = with_ridge(problem.gram, self.feature_ridge)
        params |= {"projection": factor.solve_positive(ridged, cross), "mean": mean}
        reference = problem.batch(reference_key, _REFERENCES).features
        params["reference_values"], params["reference_logits"] = _predict(params, reference)
        return params, Info.of(params, objective)

    def embed_samples(self, params: Params, features: Array) -> Array:
        logs = self._logs(*_predict(params, features))
        return jnp.pad(logs, ((0, 0), (0, 1)), constant_values=1)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        wanted = jnp.clip(candidates.attributes, 0, 1)
        weights = jnp.where(jnp.tile(candidates.known, 2), jnp.hstack([wanted, 1 - wanted]), 0)
        scores = weights @ self._logs(params["reference_values"], params["reference_logits"]).T
        usual = jax.nn.logsumexp(scores, axis=1, b=1 / scores.shape[1], keepdims=True)
        return jnp.hstack([weights, -usual])

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """The top candidate's log-posterior."""
        return {"confidence": jax.nn.log_softmax(scores, axis=1).max(axis=1)}

    def _logs(self, values: Array, logits: Array) -> Array:
        """[log(p / Σp), log(1 − p)] from the regression's values and the network's logits."""

        def mixed(values: Array, logits: Array) -> Array:
            bent = jnp.minimum(self.softness * jax.nn.softplus(values / self.softness - 1), 1)
            regression = jnp.log(bent + self.floor)
            learnt = jnp.log(jax.nn.sigmoid(logits) + self.floor)
            return regression + self.network_share * (learnt - regression)

        return jnp.hstack([jax.nn.log_softmax(mixed(values, logits)), mixed(1 - values, -logits)])

    def _train(self, key: Array, problem: Problem, mean: Array) -> tuple[Params, Array]:
        """Adam on the cross-entropy, with the features scaled to unit mean variance."""
        import optax  # Slow to import, and scoring does without it.

        start_key, steps_key = jax.random.split(key)
        spread = jnp.sqrt(problem.mean_eigenvalue / problem.num_samples)
        spread = jnp.where(spread > 0, spread, 1)
        optimiser = optax.adam(optax.cosine_decay_schedule(self.learning_rate, self.steps))

        def loss(own: Params, key: Array) -> Array:
            batch_key, noise_key, dropout_key = jax.random.split(key, 3)
            features, _, attributes = problem.batch(batch_key, _BATCH)
            noise = jax.random.rademacher(noise_key, features.shape, features.dtype)
            kept = jax.random.bernoulli(dropout_key, 1 - self.dropout, (_BATCH, self.hidden_size))
            gains = kept.astype(features.dtype) / (1 - self.dropout)
            logits = _logits(own, features / spread + self.noise * noise, gains)
            return optax.sigmoid_binary_cross_entropy(logits, jnp.clip(attributes, 0, 1)).mean()

        start = {
            "hidden": problem.random_directions(start_key, self.hidden_size) / 2,
            "hidden_bias": jnp.zeros(self.hidden_size, mean.dtype),
            "output": jnp.zeros((self.hidden_size, len(mean)), mean.dtype),
            "output_bias": jax.scipy.special.logit(jnp.clip(mean, self.floor, 1 - self.floor)),
        }
        own, objective = descend(loss, start, optimiser, jax.random.split(steps_key, self.steps))
        return own | {"hidden": own["hidden"] / spread}, objective


def _logits(params: Params, features: Array, gains: Array | float = 1.0) -> Array:
    layers = [params[name] for name in ("hidden", "hidden_bias", "output", "output_bias")]
    return network(layers, features, lambda hidden: gains * jax.nn.relu(hidden))


def _predict(params: Params, features: Array) -> tuple[Array, Array]:
    return params["mean"] + features @ params["projection"], _logits(params, features)
