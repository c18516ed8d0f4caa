"""The interface of a zero-shot method."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fields import check_definition, check_values, field_values
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import top
from zsl_jax.errors import InputError, suggestion
from zsl_jax.linalg.basics import cosine
from zsl_jax.struct import Struct

Params = dict[str, Array]
Grid = Mapping[str, Sequence[Any]]

REGISTRY: dict[str, type["Method"]] = {}
_NUMERIC = (
    *("fit", "refine", "embed_samples", "embed_candidates", "train_for"),
    *("compare", "score", "confidences"),
)


class Info(NamedTuple):
    """How a fit went. Build one with `Info.of`.

    Attributes:
        objective: [iterations] the objective's history; empty for a closed form.
        finite: whether the params and that history are all finite.
        converged: whether, besides, the second half of the iterations moved the objective by at
            most 0.1%. A slow fall has about as far again to go, however small its last step.
        terms: other histories, by name.
    """

    objective: Array
    finite: Array
    converged: Array
    terms: dict[str, Array]

    @classmethod
    def of(cls, params: Params, objective: Array | None = None, **terms: Array) -> "Info":
        """Judges the params and the objective's history.

        Args:
            params: what the fit learnt.
            objective: [iterations] the objective after each; None for a closed form.
            **terms: other histories to keep.

        Returns:
            The `Info` that `fit` returns beside the params.
        """
        objective = jnp.zeros(0) if objective is None else objective
        arrays = jax.tree.leaves((params, objective))
        finite = jnp.stack([jnp.isfinite(array).all() for array in arrays]).all()
        late, last = objective[(len(objective) - 1) // 2 :], objective[-1:]
        settled = jnp.abs(late - last) <= 1e-3 * jnp.abs(last)
        return cls(objective, finite, finite & settled.all(), terms)

    def after(self, base: "Info") -> "Info":
        """That of a fit in two stages, which is only as sound as its first."""
        finite, converged = self.finite & base.finite, self.converged & base.converged
        return self._replace(finite=finite, converged=converged)


@dataclasses.dataclass(frozen=True)
class Stage:
    """One round of tuning, which starts from the winner of the round before.

    Args:
        grid: default values of the settings that need a fit.
        scoring: default values of the settings that act at score time, tried on each fit.
        metric: what picks the winner; by default the task's own metric.
    """

    grid: Grid = dataclasses.field(default_factory=dict)
    scoring: Grid = dataclasses.field(default_factory=dict)
    metric: str | None = None


@dataclasses.dataclass(frozen=True)
class Upgrade:
    """Turns what one version of a method stored into what the next version needs.

    Args:
        settings: each new setting, with the value at which the method behaves as it did.
        params: maps a model's old params to its new ones.
    """

    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    params: Callable[[Params], Params] = dict


class Method(Struct):
    """A frozen pytree of hyperparameters, with pure functions to fit and to score.

    Fields are leaves that a sweep may vmap, unless marked `static`. A subclass that sets `name`
    is known to the launchers and to saved models by that name. Features and candidates given to
    these functions have been through `problem.preprocessing`.

    Attributes:
        name: what `get_method` and model files call it.
        stages: its rounds of tuning, with their default grids.
        feature_params: the params whose first axis runs over features. A finished model rotates
            them out of the eigenbasis, so a method that reads the spectrum may meet features only
            through them.
        transductive: whether a sample's scores depend on the other samples of its batch.
        keeps_units: whether `zsl_jax.fit` must leave named features in their own units, which it
            otherwise standardises.
        upgrades: one for each change to the settings or params since it was first saved.
    """

    name: ClassVar[str]
    stages: ClassVar[tuple[Stage, ...]] = (Stage(),)
    feature_params: ClassVar[tuple[str, ...]] = ("projection",)
    transductive: ClassVar[bool] = False
    keeps_units: ClassVar[bool] = False
    upgrades: ClassVar[tuple[Upgrade, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for function in vars(cls).keys() & _NUMERIC:
            setattr(cls, function, precise(vars(cls)[function]))
        check_definition(cls)
        if "name" in vars(cls):
            _register(cls)

    def __post_init__(self) -> None:
        check_values(self)

    @property
    def preparation(self) -> Preparation:
        """The preprocessing and the view of the data to fit on. Static fields may decide it."""
        return Preparation()

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        """Learns the params. A method with a base need only define `refine`.

        Args:
            key: a JAX random key.
            problem: the training set, prepared as `preparation` asks.

        Returns:
            The params, which are a flat dict of arrays, and how the fit went.
        """
        if (base := self.base()) is None:
            raise NotImplementedError(f"{type(self).__name__} defines no fit.")
        params, first = base.fit(key, problem)
        params, info = self.refine(key, problem, params)
        return params, info.after(first)

    @precise
    def embed_samples(self, params: Params, features: Array) -> Array:
        """Maps samples to the space in which they meet the candidates.

        Args:
            params: from `fit`.
            features: [n, d] prepared features.

        Returns:
            [n, e] embeddings; by default `features @ params["projection"]`.
        """
        return features @ params["projection"]

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        """Maps candidates to the space in which they meet the samples.

        Args:
            params: from `fit`.
            candidates: with prepared [c, k] attributes.

        Returns:
            [c, e] embeddings, each from that candidate alone; by default the attributes.
        """
        return candidates.attributes

    def train_for(self, params: Params, candidates: Candidates) -> Array:
        """Embeds candidates together, for a method that trains a classifier among them.

        A model runs it once for each set of classes, and keeps the result for all its samples.

        Args:
            params: from `fit`.
            candidates: with prepared [c, k] attributes. Masked rows must not affect the others.

        Returns:
            [c, e] embeddings for `compare`; by default those of `embed_candidates`.
        """
        return self.embed_candidates(params, candidates)

    def compare(self, samples: Array, candidates: Array) -> Array:
        """Scores every pair of embeddings, each from that pair alone.

        Args:
            samples: [n, e] from `embed_samples`.
            candidates: [c, e] from `embed_candidates`.

        Returns:
            [n, c] scores, of which higher is better; by default the cosines.
        """
        return cosine(samples, candidates)

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        """Embeds samples and candidates, and compares them.

        Args:
            params: from `fit`.
            features: [n, d] prepared features.
            candidates: with prepared [c, k] attributes.

        Returns:
            [n, c] scores, −inf for a masked candidate.
        """
        if (classes := candidates.trained) is None:
            classes = self.train_for(params, candidates)
        scores = self.compare(self.embed_samples(params, features), classes)
        chex.assert_shape(scores, (len(features), len(candidates.valid)))
        return jnp.where(candidates.valid, scores, -jnp.inf)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """Signs that each sample's top score is right.

        Args:
            params: from `fit`.
            features: [n, d] prepared features.
            candidates: with prepared [c, k] attributes.
            scores: [n, c] from `score`.

        Returns:
            [n] values by name. "confidence" decides abstention, and is by default the top score.
        """
        return {"confidence": top(scores)}

    def base(self) -> "Method | None":
        """The method that this one builds on. A sweep tunes it first, and reuses its fits."""
        return None

    def with_base(self, base: "Method") -> Self:
        """Swaps the method that this one builds on.

        Args:
            base: the new one, such as the old one after tuning.

        Returns:
            A copy that builds on `base`.
        """
        return self.replace(**field_values(base))

    def refine(self, key: Array, problem: Problem, params: Params) -> tuple[Params, Info]:
        """Continues from the base's params.

        Args:
            key: a JAX random key.
            problem: the training set that the base was fitted on.
            params: from the base's `fit`.

        Returns:
            All the params that scoring needs, the base's included, and how the fit went.
        """
        return params, Info.of(params)

    def replace(self, **changes: Any) -> Self:
        """Changes some settings, be they its own or its base's.

        Args:
            **changes: the new values, by setting.

        Returns:
            A copy with those values. `zsl_jax.fit` keeps fixed those that are not the defaults.
        """
        base, fields = self.base(), field_values(self)
        own = {name: value for name, value in changes.items() if name in fields or base is None}
        method = super().replace(**own)
        inherited = {name: value for name, value in changes.items() if name not in own}
        if inherited and (base := method.base()):
            return method.with_base(base.replace(**inherited))
        return method

    def settings(self) -> dict[str, Any]:
        """All hyperparameters by name, the base's included."""
        base = self.base()
        own = {n: value for n, value in field_values(self).items() if not isinstance(value, Method)}
        return {**(base.settings() if base else {}), **own}

    def default_grid(self) -> dict[str, tuple[Any, ...]]:
        """The axes of all stages, the base's included."""
        base = self.base()
        axes = [axis for stage in self.stages for axis in {**stage.grid, **stage.scoring}.items()]
        return {**(base.default_grid() if base else {}), **{n: tuple(v) for n, v in axes}}

    def check_names(self, names: Iterable[str]) -> None:
        """Refuses a name that is none of the settings."""
        known = self.settings()
        for name in names:
            if name not in known:
                raise InputError(
                    f"{type(self).__name__} has no setting {name!r}.{suggestion(name, known)} "
                    f"Its settings are {', '.join(known)}."
                )


def lineage(method: Method) -> list[Method]:
    """The method, its base, that one's base, and so on."""
    base = method.base()
    return [method, *(lineage(base) if base else ())]


def trainer(method: Method) -> Method | None:
    """The method, or the one that it builds on, that trains for its candidates."""
    trains = (each for each in lineage(method) if type(each).train_for is not Method.train_for)
    return next(trains, None)


def label(method: Method) -> str:
    """What trials, checkpoints and messages call it."""
    return vars(type(method)).get("name", type(method).__name__).removeprefix("+")


def changed_settings(method: Method) -> dict[str, Any]:
    """The settings that differ from their defaults."""
    defaults = {
        field.name: field.default
        for each in reversed(lineage(method))
        for field in dataclasses.fields(each)
    }
    settings = method.settings()
    return {n: value for n, value in settings.items() if not np.array_equal(value, defaults[n])}  # type: ignore[arg-type]


def _register(kind: type[Method]) -> None:
    """Only a new definition of the same class, as from a notebook's cell, may take over a name."""
    old, new = (f"{k.__module__}.{k.__qualname__}" for k in (REGISTRY.get(kind.name, kind), kind))
    if old != new:
        raise InputError(f"The method name {kind.name!r} belongs to {old}. Give {new} another.")
    REGISTRY[kind.name] = kind
