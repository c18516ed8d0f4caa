import numpy as np
import pytest

from experiments.studies.mixing import tune_mix
from zsl_jax import InputError
from zsl_jax.tuning.tasks import OutOfFold

ROWS = np.arange(5000)
FIRST, SECOND, NOISE = np.random.default_rng(0).normal(size=(3, len(ROWS)))


def predictions(correct, **confidences):
    return OutOfFold(ROWS, ROWS % 5, np.ones_like(ROWS), correct.astype(int), confidences)


@pytest.mark.parametrize("weight", [0.0, 0.3, 1.0])
def test_it_finds_the_mix_that_decides_correctness_at_any_scale(weight):
    correct = (1 - weight) * FIRST + weight * SECOND > 0
    szsc = predictions(NOISE > 0, residual=SECOND / 10)
    mix = tune_mix(predictions(correct, confidence=1000 * FIRST), szsc)
    assert mix.weight == weight
    assert np.mean((mix(1000 * FIRST, SECOND / 10) > 0) == correct) > 0.99


def test_the_sweeps_must_match():
    own = predictions(FIRST > 0, confidence=FIRST)
    with pytest.raises(InputError, match="sweep of szsc"):
        tune_mix(own, own)
    with pytest.raises(InputError, match="different folds"):
        tune_mix(own, predictions(FIRST > 0, residual=SECOND)._replace(rows=ROWS[::-1]))
