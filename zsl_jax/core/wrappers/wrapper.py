"""How one method builds on another: it holds it as its base, and changes only what it adds."""

from typing import Any, ClassVar, Self

from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params
from zsl_jax.core.preprocessing import Preparation


class Wrapper(Method):
    """Behaves as `inner` does, but for what a subclass overrides.

    The name of one that suits any method starts with "+". It is saved like other methods, but
    `get_method` does not offer it.
    """

    feature_params: ClassVar[tuple[str, ...]] = ()

    inner: Method

    def __getattr__(self, name: str) -> Any:
        """The base's settings read as its own."""
        if name != "inner" and name in (settings := self.inner.settings()):
            return settings[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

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
    """The method inside all wrappers that suit any method."""
    while isinstance(method, Wrapper) and getattr(method, "name", "").startswith("+"):
        method = method.inner
    return method


def innermost(method: Method) -> Method:
    """The method inside all wrappers, whose score they build on."""
    return innermost(method.inner) if isinstance(method, Wrapper) else method


def scores_by_embeddings(method: Method) -> bool:
    """Whether its score is `compare` of the two embeddings, and not one of its own."""
    if isinstance(method, Wrapper) and type(method).score is Wrapper.score:
        return scores_by_embeddings(method.inner)
    return type(method).score is Method.score
