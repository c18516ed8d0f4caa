"""A method that adds something to another."""

from typing import ClassVar, Self

from jax import Array

from zsl_jax.interface.candidates import Candidates
from zsl_jax.interface.method import Method, Params
from zsl_jax.interface.preprocessing import Preparation


class Wrapper(Method):
    """Behaves as `inner` does, but for what a subclass overrides."""

    # Stands in for `name` in checkpoints and trials, whatever the class comes to be called.
    wrapper_name: ClassVar[str]
    feature_params: ClassVar[tuple[str, ...]] = ()

    inner: Method

    @property
    def preparation(self) -> Preparation:
        return self.inner.preparation

    @property
    def transductive(self) -> bool:  # type: ignore[override]
        return self.inner.transductive

    def base(self) -> Method:
        return self.inner

    def with_base(self, base: Method) -> Self:
        return self.replace(inner=base)

    def embed_samples(self, params: Params, features: Array) -> Array:
        return self.inner.embed_samples(params, features)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return self.inner.embed_candidates(params, candidates)

    def compare(self, samples: Array, candidates: Array) -> Array:
        return self.inner.compare(samples, candidates)

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        return self.inner.score(params, features, candidates)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        return self.inner.confidences(params, features, candidates, scores)


def unwrapped(method: Method) -> Method:
    """The method inside all wrappers."""
    return unwrapped(method.inner) if isinstance(method, Wrapper) else method
