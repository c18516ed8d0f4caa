"""Searching a grid's continuous axes by gradient steps on the held-out classes' loss."""

from collections.abc import Sequence

import jax
import numpy as np
from jax import Array
from tqdm import tqdm

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import decide
from zsl_jax.core.method import Grid, Method, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.selective.smooth import cross_entropy, smooth_aurcc
from zsl_jax.tuning import devices
from zsl_jax.tuning.grids import points, split
from zsl_jax.tuning.kernels import fit_point
from zsl_jax.tuning.rounds import NoFiniteFitError, Setup
from zsl_jax.tuning.tasks import held_out

STEPS = 40  # Each fits one fold, and the folds take turns.
_RATE = 0.15  # The first step's length, as a share of each axis's range.
_MOST_RANKED = 2000  # The smooth AURCC compares every pair of samples.


def descend(
    setup: Setup, label: str, stage: Stage, method: Method, starts: Sequence[Params | None]
) -> tuple[Stage, int]:
    """The stage with each continuous axis pinned where the loss was least, and the fits taken.

    Each combination of static values descends apart. Scoring axes cost no fit, so they keep their
    values beside the one found, for the round that follows to judge by the metric itself.
    """
    static, leaves = split(method, {**stage.grid, **stage.scoring})
    ranges = {name: values for name, values in leaves.items() if len(values) > 1}
    if not any(name in ranges for name in stage.grid):  # Scoring axes are cheaper to try in full.
        return stage, 0
    method = method.replace(**points(leaves)[0] | {n: method.settings()[n] for n in ranges})
    choices, label = points(static), f"{label}-descent"
    done = setup.checkpoint.load(label, (1 + len(ranges),))
    mine = devices.own_share(range(len(choices)))
    for number in (number for number in mine if number not in done):
        own = method.replace(**choices[number])
        done[number] = _descent(setup, label, own, ranges, stage.metric, starts)
        setup.checkpoint.save(label, {number: done[number]})
    table = devices.join_rows({n: done[n] for n in mine}, (len(choices), 1 + len(ranges)))
    if np.isnan(table[:, 0]).all():
        raise NoFiniteFitError(f"{label} met a loss or gradient that is not finite. Use the grid.")
    best = int(np.nanargmin(table[:, 0]))
    found = choices[best] | dict(zip(ranges, table[best, 1:].tolist(), strict=True))
    grid = {name: (found.get(name, values[0]),) for name, values in stage.grid.items()}
    scoring = {n: tuple(dict.fromkeys([found.get(n, v[0]), *v])) for n, v in stage.scoring.items()}
    return Stage(grid, scoring, stage.metric), STEPS * len(choices)


def _descent(
    setup: Setup,
    label: str,
    method: Method,
    ranges: Grid,
    metric: str | None,
    starts: Sequence[Params | None],
) -> np.ndarray:
    """The last losses' mean and then the settings, after Adam from the method's own values.

    Each setting moves between its axis's ends, and by its logarithm if both are positive.
    """
    import optax  # Slow to import, and a grid does without it.

    own = method.settings()
    least, most, first = np.array([(min(v), max(v), own[n]) for n, v in ranges.items()], float).T
    logs, folds = least > 0, setup.folds
    low, high, start = (
        np.log(x, x.copy(), where=logs) for x in (least, most, first.clip(least, most))
    )

    def values_at(places: np.ndarray) -> np.ndarray:
        values = low + places * (high - low)
        return np.exp(values, values, where=logs)

    optimiser = optax.adam(optax.cosine_decay_schedule(_RATE, STEPS), b1=0.7)
    places, losses = (start - low) / (high - low), []
    update, state = jit(optimiser.update), optimiser.init(places)
    for step in tqdm(range(STEPS), desc=label, unit="fit", disable=not setup.progress):
        seed, fold = divmod(case := step % len(setup.cases), len(folds))
        values, problem = values_at(places), folds.problems(method.preparation)[fold]
        point = dict(zip(ranges, values.astype(folds.dtype), strict=True))
        fit = setup.seed(seed), problem, starts[case]
        loss, slopes = _loss_and_slopes(
            point, method, fit, held_out(folds, fold, method.preparation), metric
        )
        gradient = np.array([slopes[n] for n in ranges]) * np.where(logs, values, 1) * (high - low)
        if not np.isfinite([loss, *gradient]).all():
            return np.full(1 + len(ranges), np.nan)
        change, state = update(gradient, state)
        places = np.clip(places + np.asarray(change), 0, 1)
        losses.append(float(loss))
    found = np.clip([float(f"{value:.3g}") for value in values_at(places)], least, most)
    return np.append(np.mean(losses[-len(folds) :]), found)


@jit(static_argnames="metric")
@jax.value_and_grad
def _loss_and_slopes(
    point: dict[str, Array],
    method: Method,
    fit: tuple[Array, Problem, Params | None],
    validation: tuple[Array, Candidates, Array],
    metric: str | None,
) -> Array:
    method, (features, candidates, labels) = method.replace(**point), validation
    params, _ = fit_point(method, *fit)
    if metric != "aurcc":
        return cross_entropy(method.score(params, features, candidates), labels)
    decision = decide(method, params, features[:_MOST_RANKED], candidates)
    correct = decision.predicted == labels[:_MOST_RANKED]
    return smooth_aurcc(decision.confidences["confidence"], correct)
